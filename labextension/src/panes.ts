// Two panes that scroll together. Only the rows in sight are in the document, so length costs nothing.
import type { Row } from "./align";
import { h } from "./dom";
import { highlight } from "./syntax";

const ROW_PIXELS = 18;
const VISIBLE_ROWS = 24;
const SPARE_ROWS = 8;
const SIDES = ["left", "right"] as const;

type Side = (typeof SIDES)[number];

export class Panes {
  readonly element: HTMLElement;
  private readonly panes: Record<Side, { scroller: HTMLElement; canvas: HTMLElement }>;

  constructor(
    private rows: Row[],
    private readonly lines: Record<Side, string[]>,
    private readonly stage: string,
  ) {
    const width = SIDES.flatMap((side) => lines[side]).reduce((most, line) => Math.max(most, line.length), 0);
    const pane = (side: Side, other: Side) => {
      const canvas = h("div", { className: "amd-canvas" });
      canvas.style.width = `${width + 8}ch`;
      const scroller = h(
        "div",
        { className: `amd-pane amd-${side}`, tabIndex: 0, ariaLabel: `${side} listing` },
        canvas,
      );
      scroller.style.maxHeight = `${VISIBLE_ROWS * ROW_PIXELS}px`;
      scroller.onscroll = () => {
        this.panes[other].scroller.scrollTo(scroller.scrollLeft, scroller.scrollTop);
        this.drawSide(side);
      };
      return { scroller, canvas };
    };
    this.panes = { left: pane("left", "right"), right: pane("right", "left") };
    this.element = h("div", { className: "amd-panes" }, this.panes.left.scroller, this.panes.right.scroller);
    this.draw();
  }

  /** Bring the next or the previous run of changes to the top. */
  step(direction: 1 | -1): void {
    const changed = (index: number) => this.rows[index] && "changed" in this.rows[index] && this.rows[index].changed;
    const { scroller } = this.panes.left;
    const current = Math.round(scroller.scrollTop / ROW_PIXELS) + 3;
    for (let index = current + direction; index >= 0 && index < this.rows.length; index += direction) {
      if (changed(index) && !changed(index - 1)) {
        scroller.scrollTop = (index - 3) * ROW_PIXELS;
        return;
      }
    }
  }

  private draw(): void {
    for (const side of SIDES) this.drawSide(side);
  }

  private drawSide(side: Side): void {
    const { scroller, canvas } = this.panes[side];
    const first = Math.max(0, Math.floor(scroller.scrollTop / ROW_PIXELS) - SPARE_ROWS);
    const shown = this.rows.slice(first, first + VISIBLE_ROWS + 2 * SPARE_ROWS);
    canvas.style.height = `${this.rows.length * ROW_PIXELS}px`;
    canvas.style.paddingTop = `${first * ROW_PIXELS}px`;
    canvas.replaceChildren(...shown.map((row, offset) => this.line(row, first + offset, side)));
  }

  private line(row: Row, index: number, side: Side): HTMLElement {
    if ("hidden" in row) {
      const onclick = () => {
        this.rows = [...this.rows.slice(0, index), ...row.hidden, ...this.rows.slice(index + 1)];
        this.draw();
      };
      return h("button", { className: "amd-line amd-fold", onclick }, `⋯ ${row.hidden.length} unchanged lines`);
    }
    const number = row[side];
    if (number < 0) return h("div", { className: "amd-line amd-gap" });
    const sign = row.changed ? (side === "left" ? "−" : "+") : " ";
    return h(
      "div",
      { className: row.changed ? "amd-line amd-changed" : "amd-line" },
      h("span", { className: "amd-gutter" }, `${number + 1}${sign}`),
      ...highlight(this.lines[side][number], this.stage),
    );
  }
}
