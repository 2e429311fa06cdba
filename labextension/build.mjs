// Builds the renderer into the Python package, where it is committed so that installing needs no Node.
import { execFileSync } from "node:child_process";
import { build } from "esbuild";

const STATIC = "../jupyter_amdsched/view/static";
const common = { bundle: true, format: "esm", minify: true, target: "es2022", legalComments: "eof" };

await build({ ...common, entryPoints: ["src/widget.ts", "src/page.ts", "src/report.css"], outdir: STATIC });

const external = ["@jupyterlab/*", "@lumino/*", "@codemirror/*"];
await build({ ...common, entryPoints: ["src/lab/index.ts"], outdir: "lib", external, minify: false });
const core = "node_modules/@jupyterlab/core-meta/core.package.json";
const builder = "node_modules/@jupyter/builder/lib/build-labextension.js";
execFileSync(process.execPath, [builder, "--core-package-file", core, "."], { stdio: "inherit" });

// Where JupyterLab serves it from. The widget and the exported page read the same file.
await build({ ...common, entryPoints: ["src/plotly.ts"], outdir: `${STATIC}/labextension/static` });
