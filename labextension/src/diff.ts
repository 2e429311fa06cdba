import { type Alignment, align, fold, type Pair, type Side, type Sides } from "./align";
import { button, checkbox, dropdown, h } from "./dom";
import { Panes } from "./panes";
import type { Listing, Report, Variant } from "./payload";
import { sourcePane } from "./source";
import { highlight } from "./syntax";
import type { View } from "./view";

const both = <T>(make: (side: Side) => T): Sides<T> => ({ left: make("left"), right: make("right") });

export function diffPanel(view: View): HTMLElement {
  const { report, launch, state, update } = view;
  const labels = launch.variants.map((variant) => variant.label);
  const variants = { left: launch.variants[state.against], right: launch.variants[state.variant] };
  const toolbar = h(
    "div",
    { className: "amd-toolbar" },
    dropdown("Stage", report.stages, report.stages.indexOf(state.stage), (n) => update({ stage: report.stages[n] })),
    checkbox("Ignore numbering", state.ignoreNumbering, (ignoreNumbering) => update({ ignoreNumbering })),
    state.stage === "amdgcn" && checkbox("Hot loop only", state.hotLoop, (hotLoop) => update({ hotLoop })),
  );
  const heads = h(
    "div",
    { className: "amd-heads" },
    dropdown("Left", labels, state.against, (against) => update({ against })),
    dropdown("Right", labels, state.variant, (variant) => update({ variant })),
  );
  const listings = both((side) => report.listings[variants[side].listings[state.stage] ?? -1]);
  if (!listings.left || !listings.right) {
    const missing = variants[listings.left ? "right" : "left"].label;
    return h("div", {}, toolbar, heads, h("p", { className: "amd-muted" }, `${missing} did not compile.`));
  }
  const texts = both((side) => listings[side].lines.map((line) => report.lines[line]));
  const alignment = aligned(report, listings, texts, state.ignoreNumbering);
  const isHot = state.hotLoop && state.stage === "amdgcn";
  const pairs = isHot ? inHotLoop(report, alignment.pairs, variants, texts) : alignment.pairs;

  // The line of the right listing that a click on the pressure chart asked for. Only instructions are indented.
  const asked = [...texts.right.keys()].filter((line) => texts.right[line].startsWith(" "))[state.instruction ?? -1];
  let [place, query] = [state.place, ""];
  const isMarked = (line: number, side: Side) =>
    query ? !!texts[side][line]?.includes(query) : place > 0 && listings[side].places[line] === place;
  const isWanted = (pair: Pair) => isMarked(pair.left, "left") || isMarked(pair.right, "right");
  const rows = () =>
    pairs.some((pair) => pair.changed) ? fold(pairs, (pair) => isWanted(pair) || pair.right === asked) : pairs;

  const drawLine = (pair: Pair, side: Side) => {
    const [line, movedTo] = [pair[side], alignment.moved[side].get(pair[side])];
    const sign = !pair.changed ? " " : movedTo !== undefined ? "↕" : side === "left" ? "−" : "+";
    const tones = [
      pair.changed && (movedTo === undefined ? "amd-changed" : "amd-moved"),
      isMarked(line, side) && "amd-marked",
    ];
    const sourceLine = report.places[listings[side].places[line]][1];
    const title = [
      state.stage === "amdgcn" && report.glossary[variants[side].options.arch][texts[side][line].trim().split(" ")[0]],
      sourceLine && `From source line ${sourceLine}.`,
      movedTo !== undefined && `Moved ${side === "left" ? "to" : "from"} line ${movedTo + 1}.`,
    ];
    return h(
      "div",
      {
        className: ["amd-line", ...tones].filter(Boolean).join(" "),
        title: title.filter(Boolean).join("\n"),
        onclick: () => getSelection()?.isCollapsed !== false && select(listings[side].places[line], false),
      },
      h("span", { className: "amd-gutter" }, `${line + 1}${sign}`),
      ...highlight(texts[side][line], state.stage),
    );
  };
  const width = [...texts.left, ...texts.right].reduce((most, line) => Math.max(most, line.length), 0);
  const panes = new Panes(rows(), width, drawLine);
  const source = sourcePane(view, (chosen) => select(chosen === place ? 0 : chosen, true));
  const reveal = () => {
    panes.show(rows());
    panes.step(1, isWanted, -1);
  };
  const select = (chosen: number, jump: boolean) => {
    [place, query, search.value] = [chosen, "", ""];
    update({ place, instruction: null });
    source.mark(place);
    if (jump) reveal();
    else panes.draw();
  };
  const search = h("input", { type: "search", placeholder: "Search", ariaLabel: "Search the listings", size: 12 });
  search.oninput = () => {
    query = search.value;
    reveal();
  };
  search.onkeydown = (event) => (event.key === "Enter" ? panes.step(event.shiftKey ? -1 : 1, isWanted) : undefined);
  requestAnimationFrame(() => {
    source.mark(place);
    panes.step(1, asked === undefined ? isWanted : (pair) => pair.right === asked, -1);
  });

  toolbar.append(
    search,
    button("Previous change", () => panes.step(-1, (pair) => pair.changed)),
    button("Next change", () => panes.step(1, (pair) => pair.changed)),
  );
  const summary = h("p", { className: "amd-summary amd-note amd-muted" }, counts(pairs, alignment));
  return h(
    "div",
    { className: state.against === state.variant ? "amd-single" : "" },
    toolbar,
    source.element,
    heads,
    panes.element,
    summary,
    state.stage === "amdgcn" && mixes(variants),
  );
}

/** Loops are lined up with each other where both sides have the same ones. */
function aligned(
  report: Report,
  listings: Sides<Listing>,
  texts: Sides<string[]>,
  ignoreNumbering: boolean,
): Alignment {
  const keys = both((side) => listings[side].lines.map((line) => (ignoreNumbering ? report.keys[line] : line)));
  const marks = both((side) => [...texts[side].keys()].filter((line) => report.loopMarks.includes(texts[side][line])));
  const shape = both((side) => marks[side].map((line) => texts[side][line]).join());
  return align(
    keys.left,
    keys.right,
    shape.left === shape.right ? marks.left.map((line, n) => [line, marks.right[n]]) : [],
  );
}

function inHotLoop(report: Report, pairs: Pair[], variants: Sides<Variant>, texts: Sides<string[]>): Pair[] {
  const spans = both((side) => {
    const [begins, ends] = report.loopMarks;
    const first = [...texts[side].keys()].filter((line) => texts[side][line] === begins)[variants[side].hotLoop ?? -1];
    let [last, depth] = [first, 1];
    while (depth > 0 && ++last < texts[side].length)
      depth += Number(texts[side][last] === begins) - Number(texts[side][last] === ends);
    return [first, last];
  });
  const inside = (pair: Pair, side: Side) => pair[side] >= spans[side][0] && pair[side] <= spans[side][1];
  const kept = pairs.filter((pair) => inside(pair, "left") || inside(pair, "right"));
  return kept.length ? kept : pairs;
}

function counts(pairs: Pair[], { moved }: Alignment): string {
  const changed = both((side) => pairs.filter((pair) => pair.changed && pair[side] >= 0));
  const own = both((side) => changed[side].filter((pair) => !moved[side].has(pair[side])).length);
  if (!changed.left.length && !changed.right.length) return "No difference at this stage";
  return `${own.left} lines removed, ${own.right} added, ${changed.right.length - own.right} moved`;
}

/** Each loop's instruction mix, against that of the same loop of the source on the left. */
function mixes({ left, right }: Sides<Variant>): HTMLElement {
  const unmatched = [...left.loops];
  const lines = right.loops.map(({ place, line, mix }) => {
    const index = unmatched.findIndex((loop) => loop.place === place);
    const before = index < 0 ? mix : unmatched.splice(index, 1)[0].mix;
    const kinds = Object.keys({ ...before, ...mix }).map((kind) => {
      const [old, now] = [before[kind] ?? 0, mix[kind] ?? 0];
      return h(
        "span",
        { className: old === now ? "" : now < old ? "amd-good" : "amd-bad" },
        `${kind} ${old === now ? "" : `${old} → `}${now}`,
      );
    });
    return h("p", { className: "amd-mix amd-note" }, `Loop${line ? ` at line ${line}` : ""}:`, ...kinds);
  });
  return h("div", {}, ...lines);
}
