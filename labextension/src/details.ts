// The tabs beside the diff.
import { chart } from "./charts";
import { tryChanges } from "./controls";
import { button, h, prose } from "./dom";
import type { Figure, Place } from "./payload";
import type { View } from "./view";

const absent = (text: string) => h("p", { className: "amd-muted" }, text);

/** Text that leads to the code of a source line, if there is one. */
function link({ update }: View, text: string, place: Place): HTMLElement {
  if (!place) return h("span", {}, ...prose(text));
  const onclick = () => update({ tab: "Diff", place, instruction: null });
  return h("button", { type: "button", className: "amd-link", onclick }, ...prose(text));
}

function variantChart(view: View, figure: Figure | null): HTMLElement | null {
  return chart(view, figure, ({ y }) => view.update({ variant: Number(figure?.layout.meta?.[Number(y)] ?? y) }));
}

export function registersPanel(view: View): HTMLElement {
  const { launch, state, update, report } = view;
  const { figures, holders, occupancy, ledger, label, preloadCost, listings } = launch.variants[state.variant];
  if (!figures.pressure) return absent(`${label} did not compile.`);
  const jump = ({ x }: { x: unknown }) => {
    const { lines, places } = report.listings[listings.amdgcn ?? 0];
    const place = places.filter((_, index) => report.lines[lines[index]].startsWith(" "))[Number(x)];
    update({ tab: "Diff", stage: "amdgcn", hotLoop: false, instruction: Number(x), place });
  };
  return h(
    "div",
    {},
    chart(view, figures.pressure, jump),
    h("p", { className: "amd-mix" }, "Live at the peak:", ...holders.map(({ text, place }) => link(view, text, place))),
    h("p", {}, occupancy),
    variantChart(view, launch.figures.registers),
    h(
      "details",
      { open: preloadCost !== null },
      h("summary", {}, "What the SGPRs hold when a wave starts"),
      preloadCost && h("p", {}, preloadCost),
      h("div", { className: "amd-ledger" }, ...ledger.flat().map((text) => h("span", {}, text))),
    ),
  );
}

export function timingPanel(view: View): HTMLElement {
  const { launch, state, update, report } = view;
  if (!launch.figures.timing) return absent("No variant was timed.");
  const { lines } = launch.variants[state.variant].figures;
  const jump = ({ y }: { y: unknown }) => {
    const place = report.places.findIndex((each) => String(each) === String(lines?.layout.meta?.[Number(y)]));
    update({ tab: "Diff", instruction: null, place: Math.max(place, 0) });
  };
  return h(
    "div",
    {},
    variantChart(view, launch.figures.timing),
    variantChart(view, launch.figures.cycles),
    ...[...new Set([state.against, state.variant])].map((each) => chart(view, launch.variants[each].figures.timeline)),
    chart(view, lines, jump),
    chart(view, launch.figures.roofline),
  );
}

export function findingsPanel(view: View): HTMLElement {
  const { findings, label } = view.launch.variants[view.state.variant];
  if (!findings.length) return absent(`Nothing found in ${label}.`);
  const items = findings.map(({ kind, text, place, fixes }) => {
    const offers = (view.host.live ? fixes : []).map((fix) =>
      button(
        `Try ${Object.entries(fix)
          .map((each) => each.join("="))
          .join(" ")}`,
        () => tryChanges(view, fix),
      ),
    );
    return h(
      "li",
      {},
      h("span", { className: "amd-badge" }, kind),
      h("div", {}, link(view, text, place), h("div", { className: "amd-mix" }, ...offers)),
    );
  });
  return h("ul", {}, ...items);
}

function code(text: string, remark: string): HTMLElement[] {
  const copy = button("Copy", () => navigator.clipboard.writeText(text));
  return [
    h("pre", { className: "amd-remark amd-recipe" }, text),
    h("div", { className: "amd-toolbar" }, copy, h("span", { className: "amd-muted" }, remark)),
  ];
}

export function shipPanel({ launch, state }: View): HTMLElement {
  const { recipe, label } = launch.variants[state.variant];
  if (!recipe) return absent(`${label} did not compile.`);
  return h(
    "div",
    {},
    ...code(recipe, "The dots stand for the arguments of your own launch."),
    ...(launch.shortlist ? code(launch.shortlist, "The fastest few, for Triton's autotuner to choose from.") : []),
  );
}
