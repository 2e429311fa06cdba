import { align, fold } from "./align";
import { button, checkbox, dropdown, h } from "./dom";
import { Panes } from "./panes";
import type { View } from "./view";

export function diffPanel({ report, launch, state, update }: View): HTMLElement {
  const labels = launch.variants.map((variant) => variant.label);
  const [left, right] = [state.against, state.variant].map((index) => {
    const listing = launch.variants[index].listings[state.stage];
    return listing === undefined ? null : report.listings[listing];
  });
  const toolbar = h(
    "div",
    { className: "amd-toolbar" },
    dropdown("Stage", report.stages, report.stages.indexOf(state.stage), (n) => update({ stage: report.stages[n] })),
    checkbox("Ignore numbering", state.ignoreNumbering, (ignoreNumbering) => update({ ignoreNumbering })),
  );
  const heads = h(
    "div",
    { className: "amd-heads" },
    dropdown("Left", labels, state.against, (against) => update({ against })),
    dropdown("Right", labels, state.variant, (variant) => update({ variant })),
  );
  if (!left || !right) {
    const missing = labels[left ? state.variant : state.against];
    return h("div", {}, toolbar, heads, h("p", { className: "amd-muted" }, `${missing} did not compile.`));
  }
  const keys = (listing: number[]) => (state.ignoreNumbering ? listing.map((line) => report.keys[line]) : listing);
  const pairs = align(keys(left), keys(right));
  const [removed, added] = (["left", "right"] as const).map(
    (side) => pairs.filter((pair) => pair.changed && pair[side] >= 0).length,
  );
  const texts = (listing: number[]) => listing.map((line) => report.lines[line]);
  const panes = new Panes(
    removed + added ? fold(pairs) : pairs,
    { left: texts(left), right: texts(right) },
    state.stage,
  );
  const summary = removed + added ? `${removed} lines removed, ${added} added` : "No difference at this stage";
  toolbar.append(h("span", { className: "amd-summary amd-muted" }, summary));
  if (removed + added) {
    toolbar.append(
      button("Previous change", () => panes.step(-1)),
      button("Next change", () => panes.step(1)),
    );
  }
  return h("div", {}, toolbar, heads, panes.element);
}
