// The one renderer of a report. The widget, the exported page and JupyterLab each give it a host.
import { optionControls } from "./controls";
import { findingsPanel, registersPanel, shipPanel, timingPanel } from "./details";
import { diffPanel } from "./diff";
import { dropdown, h, redraw } from "./dom";
import type { Changes, Launch, Place, Report } from "./payload";
import { variantTable } from "./table";

export interface Host {
  plotlySource(): Promise<BlobPart>;
  /** Absent where no kernel stands behind the report. */
  live?: {
    add(launch: number, like: number, changes: Changes, progress: (text: string) => void): Promise<unknown>;
    cancel(): void;
  };
  selected?: (launch: number, variant: number) => void;
}

export interface Selection {
  report: Report;
  launch: number;
  variant: number;
}

// The widget is a bundle apart from the JupyterLab extension around it, so they talk through the document.
declare global {
  interface HTMLElementEventMap {
    "amdsched-selected": CustomEvent<Selection>;
    /** With the new payload. */
    "amdsched-changed": CustomEvent<BlobPart>;
  }
}

interface State {
  launch: number;
  variant: number;
  /** The variant on the left of the diff. */
  against: number;
  tab: keyof typeof TABS;
  stage: string;
  ignoreNumbering: boolean;
  sort: { column: number; descending: boolean };
  hotLoop: boolean;
  /** The source line that is highlighted, and any instruction of it to scroll to. */
  place: Place;
  instruction: number | null;
  showsTwins: boolean;
  /** How many rows of the table are drawn. */
  rows: number;
  /** What the kernel is adding a variant for. */
  pending: Changes | null;
  progress: string;
  failure: string | null;
}

export interface View {
  report: Report;
  launch: Launch;
  state: State;
  host: Host;
  update(change: Partial<State> | ((now: State) => Partial<State>)): void;
  /** Aborted when what was drawn from this view is replaced. */
  signal: AbortSignal;
}

const TABS = {
  Diff: diffPanel,
  Registers: registersPanel,
  Timing: timingPanel,
  Findings: findingsPanel,
  Ship: shipPanel,
};

function tabs({ launch, state, update }: View): HTMLElement {
  const count = launch.variants[state.variant].findings.length;
  const buttons = (Object.keys(TABS) as State["tab"][]).map((tab) =>
    h(
      "button",
      { type: "button", role: "tab", ariaSelected: String(tab === state.tab), onclick: () => update({ tab }) },
      tab === "Findings" && count ? `${tab} (${count})` : tab,
    ),
  );
  return h("div", { role: "tablist" }, ...buttons);
}

function heading({ report, launch, state, update }: View): HTMLElement {
  const titles = report.launches.map((each, index) => `${index + 1}. ${each.title}`);
  return h(
    "div",
    { className: "amd-toolbar" },
    titles.length > 1
      ? dropdown("Launch", titles, state.launch, (index) => update({ launch: index }))
      : h("span", {}, launch.title),
    h("span", { className: "amd-muted" }, launch.variants[state.variant].config),
  );
}

/** Without a variant to talk about, the diff opens on the first that differs from the baseline. */
function opening(launch: Launch): number {
  const code = (index: number) => launch.variants[index].listings.amdgcn;
  return launch.featured || ([...launch.variants.keys()].find((index) => code(index) !== code(0)) ?? 0);
}

export class ReportView {
  readonly element = h("div", { className: "amdsched" });
  private readonly table = h("div", { className: "amd-table" });
  private readonly parts = { top: h("div"), middle: h("div"), panel: h("div", { role: "tabpanel" }), notes: h("div") };
  private drawn = new AbortController();
  private panelKey = "";
  private state: State = {
    launch: -1,
    variant: 0,
    against: 0,
    tab: "Diff",
    stage: "amdgcn",
    ignoreNumbering: true,
    sort: { column: 0, descending: false },
    hotLoop: false,
    place: 0,
    instruction: null,
    showsTwins: false,
    rows: 64,
    pending: null,
    progress: "",
    failure: null,
  };

  constructor(
    private report: Report,
    private readonly host: Host,
  ) {
    const { top, middle, panel, notes } = this.parts;
    this.element.append(top, this.table, middle, panel, notes);
    // Or JupyterLab would take Enter and the arrow keys for the notebook.
    this.element.dataset.lmSuppressShortcuts = "true";
  }

  /** Show a report. A variant of null leaves the choice to the view. */
  show(report: Report, launch: number, variant: number | null): void {
    if (report !== this.report) this.panelKey = "";
    this.report = report;
    redraw(this.parts.notes, ...report.notes.map((note) => h("p", { className: "amd-note amd-muted" }, note)));
    const variants = report.launches[launch]?.variants;
    if (!variants) return;
    // A row that was shown while its variant ran is gone again after a cancel.
    const lost = (["variant", "against"] as const).filter((key) => !variants[this.state[key]]).map((key) => [key, 0]);
    this.update({ ...Object.fromEntries(lost), launch, ...(variant !== null && variants[variant] && { variant }) });
  }

  close(): void {
    this.drawn.abort();
  }

  private update: View["update"] = (change) => {
    const given = typeof change === "function" ? change(this.state) : change;
    const launch = this.report.launches[given.launch ?? this.state.launch];
    const moved = given.launch !== undefined && given.launch !== this.state.launch;
    const state = {
      ...this.state,
      ...(moved && { against: 0, variant: opening(launch), pending: null, place: 0 }),
      ...given,
    };
    const reselected = moved || state.variant !== this.state.variant;
    this.state = state;

    // The panel keeps its scroll position and zoom unless what it shows has changed.
    const key = JSON.stringify([
      state.launch,
      state.variant,
      state.against,
      state.tab,
      state.stage,
      state.ignoreNumbering,
      state.hotLoop,
    ]);
    const stale = key !== this.panelKey;
    if (stale) {
      this.drawn.abort();
      [this.drawn, this.panelKey] = [new AbortController(), key];
    }
    const view = {
      report: this.report,
      launch,
      state,
      host: this.host,
      update: this.update,
      signal: this.drawn.signal,
    };
    const { remark } = launch.variants[state.variant];
    redraw(this.parts.top, h("p", { className: "amd-headline" }, launch.headline), heading(view));
    redraw(this.table, variantTable(view));
    redraw(
      this.parts.middle,
      ...[...launch.notes, remark].map((text) => !!text && h("pre", { className: "amd-remark" }, text)),
      optionControls(view),
      tabs(view),
    );
    if (stale) redraw(this.parts.panel, TABS[state.tab](view));
    if (!reselected) return;
    this.host.selected?.(state.launch, state.variant);
    const detail: Selection = { report: this.report, launch: state.launch, variant: state.variant };
    this.element.dispatchEvent(new CustomEvent("amdsched-selected", { bubbles: true, detail }));
  };
}
