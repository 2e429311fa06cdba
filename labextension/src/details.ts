// The panels about the selected variant alone.
import { button, h } from "./dom";
import type { View } from "./view";

export function findingsPanel({ launch, state }: View): HTMLElement {
  const { findings, label } = launch.variants[state.variant];
  if (!findings.length) return h("p", { className: "amd-muted" }, `Nothing found in ${label}.`);
  return h(
    "ul",
    {},
    ...findings.map(({ kind, text }) => h("li", {}, h("span", { className: "amd-badge" }, kind), text)),
  );
}

export function ledger({ launch, state }: View): HTMLElement | false {
  const { ledger, label, preloadCost } = launch.variants[state.variant];
  return (
    ledger.length > 0 &&
    h(
      "details",
      { open: preloadCost !== null },
      h("summary", {}, `What the SGPRs of ${label} hold when a wave starts`),
      preloadCost && h("p", {}, preloadCost),
      h("div", { className: "amd-ledger" }, ...ledger.flat().map((text) => h("span", {}, text))),
    )
  );
}

export function shipPanel({ launch, state }: View): HTMLElement {
  const { recipe, label } = launch.variants[state.variant];
  if (!recipe) return h("p", { className: "amd-muted" }, `${label} did not compile.`);
  return h(
    "div",
    {},
    h("pre", { className: "amd-remark amd-recipe" }, recipe),
    h(
      "div",
      { className: "amd-toolbar" },
      button("Copy", () => navigator.clipboard.writeText(recipe)),
      h("span", { className: "amd-muted" }, "The dots stand for the arguments of your own launch."),
    ),
  );
}
