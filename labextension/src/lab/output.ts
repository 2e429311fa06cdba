// A report in a cell's output. It is drawn from the notebook at once, and hands over to the widget if that is alive.
import type { CodeCell } from "@jupyterlab/cells";
import type { CodeMirrorEditor } from "@jupyterlab/codemirror";
import { PageConfig } from "@jupyterlab/coreutils";
import type { IRenderMime, IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { Panel, Widget } from "@lumino/widgets";
import { fromBase64, gunzip, toBase64 } from "../payload";
import { ReportView, type Selection } from "../view";
import { markLines } from "./gutter";

export const SAVED_REPORT = "application/vnd.jupyter-amdsched+json";
const LIVE_WIDGET = "application/vnd.jupyter.widget-view+json";
const VERSION = 1;

type Saved = { version: number; payload: string };

async function plotlySource(): Promise<Blob> {
  return (await fetch(`${PageConfig.getOption("fullLabextensionsUrl")}/jupyter-amdsched/static/plotly.js`)).blob();
}

export class ReportOutput extends Panel implements IRenderMime.IRenderer {
  private saved?: ReportView;
  private model?: IRenderMime.IMimeModel;
  private shown?: string;
  private editor?: CodeMirrorEditor;

  constructor(private readonly rendermime: IRenderMimeRegistry) {
    super();
    this.node.addEventListener("amdsched-selected", ({ detail }) => this.mark(detail));
    this.node.addEventListener("amdsched-changed", async ({ detail }) => this.keep(await toBase64(detail)));
  }

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    const { version, payload } = model.data[SAVED_REPORT] as Saved;
    this.model = model;
    if (payload === this.shown) return;
    if (version > VERSION) throw new Error("This report needs a newer jupyter_amdsched.");
    this.shown = payload;
    const report = await gunzip(fromBase64(payload)).json();
    if (this.isDisposed) return;
    for (const earlier of [...this.widgets]) earlier.dispose();
    this.saved = new ReportView(report, { plotlySource });
    const holder = new Widget({ node: this.saved.element });
    this.addWidget(holder);
    this.saved.show(report, 0, null);
    if (model.data[LIVE_WIDGET] && this.rendermime.getFactory(LIVE_WIDGET)) this.handOver(model, holder);
  }

  dispose(): void {
    if (this.editor && !this.editor.isDisposed) markLines(this.editor, null);
    this.saved?.close();
    super.dispose();
  }

  /** The widget stays hidden until it has drawn a report, so that "model not found" is never seen. */
  private handOver(model: IRenderMime.IMimeModel, holder: Widget): void {
    const live = this.rendermime.createRenderer(LIVE_WIDGET);
    live.hide();
    this.addWidget(live);
    const observer = new MutationObserver(() => {
      if (!live.node.querySelector(".amdsched")) return;
      observer.disconnect();
      this.saved?.close();
      holder.dispose();
      live.show();
    });
    observer.observe(live.node, { childList: true, subtree: true });
    live.renderModel(model);
  }

  /** Variants that the controls add are saved with the notebook too. */
  private keep(payload: string): void {
    this.shown = payload;
    this.model?.setData({ data: { ...this.model.data, [SAVED_REPORT]: { version: VERSION, payload } } });
  }

  private async mark(selection: Selection): Promise<void> {
    let cell = this.parent;
    while (cell && !cell.hasClass("jp-CodeCell")) cell = cell.parent;
    await (cell as CodeCell | null)?.ready;
    this.editor = ((cell as CodeCell | null)?.editor as CodeMirrorEditor | null) ?? undefined;
    if (this.editor && !this.isDisposed) markLines(this.editor, selection);
  }
}
