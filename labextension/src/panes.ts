// Two panes that scroll together. Only the rows in sight are in the document, so length costs nothing.
import type { Pair, Row, Side, Sides } from "./align";
import { h } from "./dom";

const ROW_PIXELS = 18;
const VISIBLE_ROWS = 22;
const SPARE_ROWS = 8;
const ROWS_ABOVE = 3;
const SIDES = ["left", "right"] as const;

export class Panes {
  readonly element: HTMLElement;
  private readonly panes: Sides<{ scroller: HTMLElement; canvas: HTMLElement }>;

  constructor(
    private rows: Row[],
    width: number,
    private readonly drawLine: (pair: Pair, side: Side) => HTMLElement,
  ) {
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
        this.draw([side]);
      };
      return { scroller, canvas };
    };
    this.panes = { left: pane("left", "right"), right: pane("right", "left") };
    this.element = h("div", { className: "amd-panes" }, this.panes.left.scroller, this.panes.right.scroller);
    this.draw();
  }

  /** Bring the next or the previous run of wanted rows to the top, going round at the ends. */
  step(direction: 1 | -1, isWanted: (pair: Pair) => boolean, from?: number): void {
    const wanted = (row?: Row) => !!row && "changed" in row && isWanted(row);
    const { scroller } = this.panes.right;
    const count = this.rows.length;
    const current = from ?? Math.round(scroller.scrollTop / ROW_PIXELS) + ROWS_ABOVE;
    for (let distance = 1; distance <= count; distance++) {
      const index = (current + direction * distance + count) % count;
      if (wanted(this.rows[index]) && !wanted(this.rows[index - 1])) {
        scroller.scrollTop = (index - ROWS_ABOVE) * ROW_PIXELS;
        return;
      }
    }
  }

  show(rows: Row[]): void {
    this.rows = rows;
    this.draw();
  }

  draw(sides: readonly Side[] = SIDES): void {
    for (const side of sides) {
      const { scroller, canvas } = this.panes[side];
      canvas.style.height = `${this.rows.length * ROW_PIXELS}px`;
      const first = Math.max(0, Math.floor(scroller.scrollTop / ROW_PIXELS) - SPARE_ROWS);
      const shown = this.rows.slice(first, first + VISIBLE_ROWS + 2 * SPARE_ROWS);
      canvas.style.paddingTop = `${first * ROW_PIXELS}px`;
      canvas.replaceChildren(...shown.map((row, offset) => this.line(row, first + offset, side)));
    }
  }

  private line(row: Row, index: number, side: Side): HTMLElement {
    if ("hidden" in row) {
      const onclick = () => this.show([...this.rows.slice(0, index), ...row.hidden, ...this.rows.slice(index + 1)]);
      return h("button", { className: "amd-line amd-fold", onclick }, `⋯ ${row.hidden.length} unchanged lines`);
    }
    return row[side] < 0 ? h("div", { className: "amd-line amd-gap" }) : this.drawLine(row, side);
  }
}
