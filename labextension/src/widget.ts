// The browser's end of jupyter_amdsched/view/widget.py.
import type { AnyModel, Render } from "@anywidget/types";
import { type Changes, gunzip, type Report } from "./payload";
import { type Host, ReportView } from "./view";

interface Traits {
  launch: number;
  variant: number | null;
  _payload: DataView<ArrayBuffer>;
  _is_live: boolean;
}

type Request = { type: "plotly" } | { type: "add"; launch: number; like: number; options: Changes };
type Answer = { id: string } & ({ progress: string } | { error: string | null });

function ask(model: AnyModel<Traits>, request: Request, progress?: (text: string) => void) {
  const id = Math.random().toString(36);
  return new Promise<DataView<ArrayBuffer>[]>((resolve, reject) => {
    const receive = (answer: Answer, buffers: DataView[]) => {
      if (answer.id !== id) return;
      if ("progress" in answer) return progress?.(answer.progress);
      model.off("msg:custom", receive);
      if (answer.error) reject(new Error(answer.error));
      else resolve(buffers as DataView<ArrayBuffer>[]);
    };
    model.on("msg:custom", receive);
    model.send({ ...request, id });
  });
}

const render: Render<Traits> = async ({ model, el }) => {
  const decode = (): Promise<Report> => gunzip(model.get("_payload")).json();
  let report = decode();
  const host: Host = {
    plotlySource: async () => (await ask(model, { type: "plotly" }))[0],
    selected(launch, variant) {
      model.set("launch", launch);
      model.set("variant", variant);
      model.save_changes();
    },
  };
  if (model.get("_is_live")) {
    host.live = {
      add: (launch, like, options, progress) =>
        ask(model, { type: "add", launch, like, options }, progress).then(() => report),
      cancel: () => model.send({ type: "cancel", id: null }),
    };
  }
  const view = new ReportView(await report, host);
  const show = async () => view.show(await report, model.get("launch"), model.get("variant"));
  model.on("change:_payload", () => {
    report = decode();
    show();
    el.dispatchEvent(new CustomEvent("amdsched-changed", { bubbles: true, detail: model.get("_payload") }));
  });
  // After the other traits of the same message, since the selection may be of a variant that comes with it.
  for (const trait of ["launch", "variant"]) model.on(`change:${trait}`, () => queueMicrotask(show));
  el.append(view.element);
  await show();
  return () => view.close();
};

export default { render };
