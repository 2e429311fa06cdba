// The script of a page that `report.save("x.html")` wrote.
import { gunzip, type Report } from "./payload";
import { ReportView } from "./view";

function embedded(name: string): Response {
  const text = document.getElementById(`amdsched-${name}`)?.textContent ?? "";
  return gunzip(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)));
}

const report: Report = await embedded("payload").json();
const view = new ReportView(report, { plotlySource: () => embedded("plotly").blob() });
document.getElementById("amdsched-report")?.replaceChildren(view.element);
view.show(report, 0, null);
