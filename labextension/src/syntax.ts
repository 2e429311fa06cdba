import { h } from "./dom";

const IR =
  /(?<string>"[^"]*")|(?<name>[%@^#!][\w.$-]+)|(?<op>\b[a-z]+\.[a-z_.]+|(?<== |^ +)[a-z]+\b)|(?<number>\b\d[\d.]*\b)/g;
const ASSEMBLY =
  /(?<comment>;.*)|(?<string>\.LBB\w+)|(?<op>(?<=^ +|:: )\w+)|(?<name>\b(?:[vsa](?:\d+\b|\[\d+:\d+\])|vcc\w*|exec\w*|m0))|(?<number>\b\d[\w.]*)/g;

export function highlight(line: string, stage: string): (Node | string)[] {
  const parts: (Node | string)[] = [];
  let position = 0;
  for (const match of line.matchAll(stage === "amdgcn" ? ASSEMBLY : IR)) {
    const kind = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name]);
    parts.push(line.slice(position, match.index), h("span", { className: `amd-${kind}` }, match[0]));
    position = match.index + match[0].length;
  }
  return [...parts, line.slice(position)];
}
