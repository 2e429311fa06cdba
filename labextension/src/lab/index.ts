// The extension for JupyterLab 4 and Notebook 7.
import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import { IEditorLanguageRegistry } from "@jupyterlab/codemirror";
import type { NotebookPanel } from "@jupyterlab/notebook";
import { addLanguages } from "./languages";
import { ReportOutput, SAVED_REPORT } from "./output";

/** A lower rank wins, and the widget manager's is −10. */
const RANK = -20;

const reports: JupyterFrontEndPlugin<void> = {
  id: "jupyter-amdsched:reports",
  description: "Shows reports without a kernel, and marks the lines of their cells.",
  autoStart: true,
  activate(app) {
    app.docRegistry.addWidgetExtension("Notebook", {
      createNew({ content: { rendermime } }: NotebookPanel) {
        // An untrusted notebook gets the report's script-free HTML.
        const createRenderer = () => new ReportOutput(rendermime);
        rendermime.addFactory({ safe: false, mimeTypes: [SAVED_REPORT], createRenderer }, RANK);
      },
    });
  },
};

const languages: JupyterFrontEndPlugin<void> = {
  id: "jupyter-amdsched:languages",
  description: "Highlights Triton's IR and AMD assembly.",
  autoStart: true,
  requires: [IEditorLanguageRegistry],
  activate: (app, registry: IEditorLanguageRegistry) => addLanguages(app.docRegistry, registry),
};

export default [reports, languages];
