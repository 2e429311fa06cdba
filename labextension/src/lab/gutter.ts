// Register pressure, spills and findings beside the cell's own lines.
import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import { type EditorView, GutterMarker, gutter } from "@codemirror/view";
import { h } from "../dom";
import type { Report } from "../payload";
import type { Selection } from "../view";

class Mark extends GutterMarker {
  constructor(
    private readonly label: string,
    private readonly live: number,
    private readonly share: number,
    private readonly spills: number,
    private readonly findings: string[],
  ) {
    super();
  }

  toDOM(): HTMLElement {
    const facts = [
      `${this.label}: up to ${this.live} vector registers are live here.`,
      this.spills && `${this.spills} spill stores and reloads.`,
      ...this.findings,
    ];
    const signs = `${this.findings.length ? "⚠ " : ""}${this.spills ? `↧${this.spills} ` : ""}`;
    const element = h(
      "span",
      { className: "amd-mark", title: facts.filter(Boolean).join("\n") },
      h("b", {}, signs),
      this.live > 0 && String(this.live),
    );
    element.style.setProperty("--share", `${100 * this.share}%`);
    return element;
  }
}

const replace = StateEffect.define<RangeSet<Mark>>();

const marks = StateField.define<RangeSet<Mark>>({
  create: () => RangeSet.empty,
  update(before, { effects, changes, startState, newDoc }) {
    for (const effect of effects) if (effect.is(replace)) return effect.value;
    const unedited = [];
    for (const each = before.iter(); each.value; each.next()) {
      const line = startState.doc.lineAt(each.from);
      const moved = newDoc.lineAt(changes.mapPos(line.from, 1));
      if (moved.text === line.text) unedited.push(each.value.range(moved.from));
    }
    return RangeSet.of(unedited, true);
  },
  provide: (field) => gutter({ markers: (view) => view.state.field(field) }),
});

/** The selected variant's marks come first, and other launches add those of their baselines. */
function marksOf(editor: EditorView, report: Report, launch: number, variant: number): RangeSet<Mark> {
  const { doc } = editor.state;
  const byLine = new Map<number, Mark>();
  const shown = report.launches.map((each, index) => [each, each.variants[index === launch ? variant : 0]] as const);
  for (const [{ source }, { marks, findings, label }] of [shown[launch], ...shown]) {
    const peak = Math.max(1, ...marks.map((mark) => mark.live));
    for (const { place, text } of source) {
      const [file, line] = report.places[place];
      if (file !== "<cell>" || !line || line > doc.lines || doc.line(line).text.trimEnd() !== text) continue;
      const { live, spills } = marks.find((mark) => mark.place === place) ?? { live: 0, spills: 0 };
      const texts = findings.filter((each) => each.place === place).map((each) => each.text);
      if ((live || texts.length) && !byLine.has(line))
        byLine.set(line, new Mark(label, live, live / peak, spills, texts));
    }
  }
  return RangeSet.of(
    [...byLine].map(([line, mark]) => mark.range(doc.line(line).from)),
    true,
  );
}

export function markLines(
  editor: { editor: EditorView; injectExtension(extension: typeof marks): void },
  selection: Selection | null,
): void {
  const view = editor.editor;
  if (!view.state.field(marks, false)) editor.injectExtension(marks);
  const shown = selection ? marksOf(view, selection.report, selection.launch, selection.variant) : RangeSet.empty;
  view.dispatch({ effects: replace.of(shown) });
}
