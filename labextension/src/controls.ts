import { button, checkbox, dropdown, h } from "./dom";
import type { Changes } from "./payload";
import type { View } from "./view";

/** Ask the kernel for the variant that is like the selected one but for these changes. The last request wins. */
export async function tryChanges({ state, update, host }: View, changes: Changes): Promise<void> {
  const ifStillWanted = (change: Partial<View["state"]>) => update((now) => (now.pending === changes ? change : {}));
  update({ pending: changes, progress: "", failure: null });
  const failure = await host.live
    ?.add(state.launch, state.variant, changes, (progress) => ifStillWanted({ progress }))
    .then(
      () => null,
      (error: Error) => error.message,
    );
  ifStillWanted({ pending: null, failure });
}

/** They show the selected variant's options. Changing one selects that variant, and first adds it if it is new. */
function liveControls(view: View): (HTMLElement | false)[] {
  const { report, launch, state, update } = view;
  const selected = launch.variants[state.variant];
  const shown = { ...selected.options, ...state.pending };

  const change = (name: string, value: string) => {
    const wanted = Object.entries({ ...shown, [name]: value });
    const known = launch.variants.findIndex(
      (each) => each.config === selected.config && wanted.every(([key, chosen]) => each.options[key] === chosen),
    );
    if (known >= 0 && !state.pending) update({ variant: known, failure: null });
    else tryChanges(view, { ...state.pending, [name]: value });
  };

  const options = report.controls.map(({ name, values, help }) => {
    const choices = [...new Set([...values, String(shown[name])])];
    const control = dropdown(name, choices, choices.indexOf(String(shown[name])), (n) => change(name, choices[n]));
    control.title = help;
    return control;
  });

  const asked = state.pending?.guard;
  const guarded =
    asked === undefined
      ? selected.sourceLoops.filter((loop) => loop.isGuarded).map((loop) => loop.line)
      : String(asked).split("+").map(Number).filter(Boolean);
  const loops = selected.sourceLoops.map(({ line }) =>
    checkbox(`Guard line ${line}`, guarded.includes(line), (checked) => {
      const lines = checked ? [...guarded, line] : guarded.filter((each) => each !== line);
      change("guard", lines.sort((a, b) => a - b).join("+") || "off");
    }),
  );

  const set = h("input", { type: "search", size: 14, placeholder: "num_warps=8", ariaLabel: "set" });
  set.onkeydown = (event) => (event.key === "Enter" && set.value.trim() ? change("set", set.value.trim()) : undefined);
  const title = "A constexpr or launch option, as NAME=VALUE. Press Enter to try it";
  const setting = h("label", { title }, h("span", { className: "amd-muted" }, "set"), set);
  return [...options, setting, ...(loops.length > 1 ? loops : [])];
}

export function optionControls(view: View): HTMLElement {
  const { launch, state, update, host } = view;
  const { magic } = launch.variants[state.variant];
  const cancel = () => {
    host.live?.cancel();
    update({ pending: null });
  };
  const copy = () => navigator.clipboard.writeText(magic);
  const status = state.pending ? state.progress || "compiling…" : state.failure;
  return h(
    "div",
    { className: "amd-toolbar" },
    ...(host.live ? liveControls(view) : []),
    h("button", { type: "button", className: "amd-magic", title: "Copy this line", onclick: copy }, magic),
    !!state.pending && button("Cancel", cancel),
    h("span", { role: "status", className: state.failure ? "amd-bad" : "amd-muted" }, status),
  );
}
