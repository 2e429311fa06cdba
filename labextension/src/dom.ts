type Child = Node | string | null | false;

/** Strings become text nodes, so that nothing from a report is ever read as markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

/** Text in which `backticks` mark code. */
export function prose(text: string): (HTMLElement | string)[] {
  return text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

export function button(text: string, onclick: () => void, title = ""): HTMLButtonElement {
  return h("button", { type: "button", onclick, title }, text);
}

export function dropdown(label: string, choices: string[], chosen: number, pick: (index: number) => void): HTMLElement {
  const select = h("select", { ariaLabel: label }, ...choices.map((choice) => h("option", {}, choice)));
  select.selectedIndex = chosen;
  select.onchange = () => pick(select.selectedIndex);
  return h("label", {}, h("span", { className: "amd-muted" }, label), select);
}

export function checkbox(label: string, checked: boolean, set: (checked: boolean) => void): HTMLElement {
  const input = h("input", { type: "checkbox", checked, ariaLabel: label });
  input.onchange = () => set(input.checked);
  return h("label", {}, input, label);
}

/** Replace an element's content, and keep the keyboard's focus on the control that has the same label. */
export function redraw(parent: HTMLElement, ...children: Child[]): void {
  const name = (element: Element) => `${element.tagName} ${element.ariaLabel ?? element.textContent}`;
  const active = document.activeElement;
  const focused = active && parent.contains(active) ? name(active) : null;
  parent.replaceChildren(...h("div", {}, ...children).childNodes);
  if (focused) {
    const controls = parent.querySelectorAll<HTMLElement>("button, select, input, [tabindex]");
    [...controls].find((control) => name(control) === focused)?.focus({ preventScroll: true });
  }
}
