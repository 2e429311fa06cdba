import { button, h } from "./dom";
import type { View } from "./view";

/** What follows a time or a match goes on a line of its own where the table is narrow. */
function withRemark(text: string): (HTMLElement | string)[] {
  const [, main, remark] = text.match(/^(.* µs|match|\d+) (.+)$/) ?? [];
  return remark ? [`${main} `, h("span", { className: "amd-aside" }, remark)] : [text];
}

export function variantTable({ report, launch, state, update }: View): HTMLElement {
  const { column, descending } = state.sort;
  const value = (variant: number) => launch.variants[variant].cells[column].value;
  const order = [...launch.variants.keys()].sort((a, b) => {
    const [x, y] = [value(a), value(b)];
    return x === null || y === null ? Number(x === null) - Number(y === null) : descending ? y - x : x - y;
  });
  const align = (index: number) => (report.columns[index].numeric ? "amd-numeric" : "");
  const headings = report.columns.map(({ title, help }, index) => {
    const sort = () => update({ sort: { column: index, descending: index === column && !descending } });
    const ariaSort =
      index !== column || (index === 0 && !descending) ? "none" : descending ? "descending" : "ascending";
    return h("th", { className: align(index), ariaSort }, button(title, sort, help));
  });
  const isFolded = (index: number) =>
    launch.variants[index].twin !== null && index !== state.variant && !state.showsTwins;
  const folded = order.filter(isFolded);
  const unfolded = order.filter((index) => !isFolded(index));
  const rows = unfolded
    .filter((index, at) => at < state.rows || index === state.variant || index === launch.best)
    .map((index) => {
      const twins = folded
        .filter((each) => launch.variants[each].twin === index)
        .map((each) => launch.variants[each].label);
      const unfold = () => update({ showsTwins: true });
      const { cells, label, config } = launch.variants[index];
      const select = () => update({ variant: index });
      const name = h(
        "td",
        {},
        h("button", { type: "button", title: config }, label),
        twins.length > 0 &&
          h(
            "button",
            { type: "button", className: "amd-badge", title: twins.join("\n"), onclick: unfold },
            `+${twins.length} with the same code`,
          ),
        index === launch.best && h("span", { className: "amd-badge" }, "best"),
      );
      const rest = cells.map(({ text, tone }, at) =>
        h("td", { className: `${align(at)} ${tone && `amd-${tone}`}` }, ...withRemark(text)),
      );
      return h("tr", { onclick: select, ariaSelected: String(index === state.variant) }, name, ...rest.slice(1));
    });
  const more = button(`Show more of ${unfolded.length}`, () => update({ rows: 4 * state.rows }));
  const foot =
    rows.length < unfolded.length && h("tfoot", {}, h("tr", {}, h("td", { colSpan: headings.length }, more)));
  return h("table", {}, h("thead", {}, h("tr", {}, ...headings)), h("tbody", {}, ...rows), foot);
}
