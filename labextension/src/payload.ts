// The shapes that jupyter_amdsched/view/payload.py sends.
import type { Data, Layout } from "plotly.js";

export interface Cell {
  text: string;
  value: number | null;
  tone: "" | "good" | "bad";
}

export type Changes = Record<string, string | number>;

/** An index into `Report.places`, where 0 stands for no source line. */
export type Place = number;

export interface Figure {
  data: Data[];
  /** `meta` says what each row stands for: a file and a line, or a variant. */
  layout: Partial<Layout> & { meta?: ([string, number] | number)[] };
}

export interface Variant {
  label: string;
  /** The first variant with the same machine code, if that is another. */
  twin: number | null;
  cells: Cell[];
  options: Record<string, string>;
  config: string;
  magic: string;
  remark: string | null;
  findings: { kind: string; text: string; place: Place; fixes: Changes[] }[];
  occupancy: string | null;
  holders: { text: string; place: Place }[];
  loops: { place: Place; line: number | null; mix: Record<string, number | undefined> }[];
  sourceLoops: { line: number; isGuarded: boolean }[];
  /** For lines of the cell: the most vector registers that are live, and the count of spill instructions. */
  marks: { place: Place; live: number; spills: number }[];
  hotLoop: number | null;
  /** Where each thing is when a wave starts, and what it is. */
  ledger: [string, string][];
  preloadCost: string | null;
  recipe: string | null;
  figures: Record<"pressure" | "lines" | "timeline", Figure | null>;
  /** Stage → index into `Report.listings`. */
  listings: Record<string, number | undefined>;
}

export interface Launch {
  title: string;
  headline: string;
  notes: string[];
  shortlist: string | null;
  best: number | null;
  featured: number;
  source: { place: Place; text: string }[];
  figures: Record<"registers" | "timing" | "cycles" | "roofline", Figure | null>;
  variants: Variant[];
}

export interface Listing {
  /** Indices into `Report.lines`. */
  lines: number[];
  places: Place[];
}

export interface Report {
  launches: Launch[];
  notes: string[];
  columns: { title: string; help: string; numeric: boolean }[];
  controls: { name: string; values: string[]; help: string }[];
  stages: string[];
  /** The lines that stand before and after each loop of an assembly listing. */
  loopMarks: [string, string];
  /** Each distinct line of all listings. */
  lines: string[];
  /** For each of `lines`, a number shared by those that differ only in numbering. */
  keys: number[];
  listings: Listing[];
  places: [file: string | null, line: number | null][];
  /** Target → opcode → what it does and costs. */
  glossary: Record<string, Record<string, string | undefined>>;
}

export function gunzip(bytes: BlobPart): Response {
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const characters = atob(text);
  return new Uint8Array(characters.length).map((_, index) => characters.charCodeAt(index));
}

export function toBase64(bytes: BlobPart): Promise<string> {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([bytes]));
  return new Promise((resolve) => reader.addEventListener("load", () => resolve(String(reader.result).split(",")[1])));
}
