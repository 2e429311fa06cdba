// Builds the renderer into the Python package, where it is committed so that installing needs no Node.
import { build } from "esbuild";

await build({
  entryPoints: ["src/widget.ts", "src/page.ts", "src/plotly.ts", "src/report.css"],
  outdir: process.argv[2] ?? "../jupyter_amdsched/view/static",
  bundle: true,
  format: "esm",
  minify: true,
  target: "es2022",
  legalComments: "eof",
});
