import { dropdown, h } from "./dom";
import type { View } from "./view";

/** They show the selected variant's options. Changing one selects that variant, and first adds it if it is new. */
export function optionControls({ report, launch, state, update, host }: View): HTMLElement | null {
  const { addVariant } = host;
  if (!addVariant) return null;
  const selected = launch.variants[state.variant];
  const shown = state.pending ?? selected.options;

  const change = async (name: string, value: string) => {
    const options = { ...shown, [name]: value };
    const known = launch.variants.findIndex(
      (each) =>
        each.config === selected.config && Object.keys(options).every((key) => each.options[key] === options[key]),
    );
    if (known >= 0 && !state.pending) return update({ variant: known, failure: null });
    update({ pending: options, failure: null });
    const settable = Object.fromEntries(report.controls.map((control) => [control.name, options[control.name]]));
    const failure = await addVariant(state.launch, state.variant, settable).then(
      () => null,
      (error: Error) => error.message,
    );
    update((now) => (now.pending === options ? { pending: null, failure } : {}));
  };

  const controls = report.controls.map(({ name, values, help }) => {
    const control = dropdown(name, values, values.indexOf(shown[name]), (index) => change(name, values[index]));
    control.title = help;
    return control;
  });
  const status = state.pending ? "Compiling and checking…" : state.failure;
  return h(
    "div",
    { className: "amd-toolbar" },
    ...controls,
    h("span", { role: "status", className: state.failure ? "amd-bad" : "amd-muted" }, status),
  );
}
