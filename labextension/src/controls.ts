import { dropdown, h } from "./dom";
import type { Changes } from "./payload";
import type { View } from "./view";

/** Ask the kernel for the variant that is like the selected one but for these changes. The last request wins. */
export async function tryChanges({ state, update, host }: View, changes: Changes): Promise<void> {
  update({ pending: changes, failure: null });
  const failure = await host.addVariant?.(state.launch, state.variant, changes).then(
    () => null,
    (error: Error) => error.message,
  );
  update((now) => (now.pending === changes ? { pending: null, failure } : {}));
}

/** They show the selected variant's options. Changing one selects that variant, and first adds it if it is new. */
export function optionControls(view: View): HTMLElement {
  const { report, launch, state, update, host } = view;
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

  const controls = (host.addVariant ? report.controls : []).map(({ name, values, help }) => {
    const control = dropdown(name, values, values.indexOf(String(shown[name])), (index) => change(name, values[index]));
    control.title = help;
    return control;
  });
  const copy = () => navigator.clipboard.writeText(selected.magic);
  const status = state.pending ? "Compiling and checking…" : state.failure;
  return h(
    "div",
    { className: "amd-toolbar" },
    ...controls,
    h("button", { type: "button", className: "amd-magic", title: "Copy this line", onclick: copy }, selected.magic),
    h("span", { role: "status", className: state.failure ? "amd-bad" : "amd-muted" }, status),
  );
}
