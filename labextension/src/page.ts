// The script of a page that `report.save("x.html")` wrote.
import { fromBase64, gunzip, type Report } from "./payload";
import { ReportView } from "./view";

function embedded(name: string): Response {
  return gunzip(fromBase64(document.getElementById(`amdsched-${name}`)?.textContent ?? ""));
}

const report: Report = await embedded("payload").json();
const view = new ReportView(report, { plotlySource: () => embedded("plotly").blob() });
document.getElementById("amdsched-report")?.replaceChildren(view.element);
view.show(report, 0, null);
