// The shapes that jupyter_amdsched/view/payload.py sends.
import type { Data, Layout } from "plotly.js";

export interface Cell {
  text: string;
  value: number | null;
  tone: "" | "good" | "bad";
}

export interface Variant {
  label: string;
  cells: Cell[];
  options: Record<string, string>;
  config: string;
  remark: string | null;
  findings: { kind: string; text: string }[];
  /** Where each thing is when a wave starts, and what it is. */
  ledger: [string, string][];
  preloadCost: string | null;
  recipe: string | null;
  /** Stage → index into `Report.listings`. */
  listings: Record<string, number | undefined>;
}

export interface Figure {
  data: Data[];
  layout: Partial<Layout>;
}

export interface Launch {
  title: string;
  headline: string;
  notes: string[];
  best: number | null;
  featured: number;
  figures: Record<"registers" | "timing", Figure | null>;
  variants: Variant[];
}

export interface Report {
  launches: Launch[];
  notes: string[];
  columns: { title: string; help: string; numeric: boolean }[];
  controls: { name: string; values: string[]; help: string }[];
  stages: string[];
  /** Each distinct line of all listings. */
  lines: string[];
  /** For each of `lines`, a number shared by those that differ only in numbering. */
  keys: number[];
  /** Indices into `lines`. */
  listings: number[][];
}

export function gunzip(bytes: BlobPart): Response {
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}
