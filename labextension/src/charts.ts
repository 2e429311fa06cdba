import type * as Plotly from "plotly.js";
import { h } from "./dom";
import type { Figure } from "./payload";
import type { Host, View } from "./view";

// Each widget evaluates its own copy of this module, so the one plotly of the page is kept outside it.
const page = globalThis as { amdschedPlotly?: Promise<typeof Plotly> };

function plotly(host: Host): Promise<typeof Plotly> {
  page.amdschedPlotly ??= host
    .plotlySource()
    .then(
      (source) =>
        import(/* webpackIgnore: true */ URL.createObjectURL(new Blob([source], { type: "text/javascript" }))),
    )
    .then((module) => module.default)
    .catch((error) => {
      page.amdschedPlotly = undefined;
      throw error;
    });
  return page.amdschedPlotly;
}

type Click = (point: Plotly.PlotDatum) => void;

export function chart(view: View, figure: Figure | null, click?: Click): HTMLElement | null {
  if (!figure) return null;
  const element = h("div", { className: "amd-chart amd-muted" }, "Loading the chart…");
  element.style.height = `${figure.layout.height}px`;
  draw(view, element, structuredClone(figure), click).catch((error) =>
    element.replaceChildren(`No chart: ${error.message}`),
  );
  return element;
}

async function draw(
  { host, signal }: View,
  element: HTMLElement,
  { data, layout }: Figure,
  click?: Click,
): Promise<void> {
  const library = await plotly(host);
  if (signal.aborted) return;
  element.className = "amd-chart";
  element.replaceChildren();
  // A clear background and a text colour from CSS follow a change of theme.
  const { fontFamily } = getComputedStyle(element);
  const [gridcolor, clear] = ["rgba(128,128,128,0.2)", "rgba(0,0,0,0)"];
  const themed = {
    ...layout,
    font: { color: "gray", family: fontFamily, size: 12 },
    hoverlabel: { bgcolor: "white", font: { color: "black" } },
    paper_bgcolor: clear,
    plot_bgcolor: clear,
    xaxis: { ...layout.xaxis, gridcolor },
    yaxis: { ...layout.yaxis, gridcolor },
  };
  const plot = await library.newPlot(element, data, themed, { displayModeBar: false, responsive: true });
  plot.on("plotly_click", ({ points }) => click?.(points[0]));
  signal.addEventListener("abort", () => library.purge(element));
}
