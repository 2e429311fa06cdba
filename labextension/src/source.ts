// The user's own lines, above the listings that they are linked to.
import { h } from "./dom";
import type { Place } from "./payload";
import type { View } from "./view";

export function sourcePane({ report, launch }: View, choose: (place: Place) => void) {
  const lines = new Map<Place, HTMLElement>();
  const element = h("div", { className: "amd-pane amd-source", hidden: !launch.source.length });
  const files = new Set(launch.source.map(({ place }) => report.places[place][0]));
  let shownFile: string | null = null;
  for (const { place, text } of launch.source) {
    const [file, number] = report.places[place];
    if (files.size > 1 && file !== shownFile) element.append(h("div", { className: "amd-line amd-gap" }, file));
    const gutter = h("span", { className: "amd-gutter" }, `${number} `);
    const line = h("button", { type: "button", className: "amd-line", onclick: () => choose(place) }, gutter, text);
    element.append(line);
    lines.set(place, line);
    shownFile = file;
  }
  const mark = (chosen: Place) => {
    for (const [place, line] of lines) line.classList.toggle("amd-marked", place === chosen);
    const top = lines.get(chosen)?.offsetTop ?? element.scrollTop;
    if (top < element.scrollTop || top >= element.scrollTop + element.clientHeight) element.scrollTop = top - 36;
  };
  return { element, mark };
}
