import { h } from "./dom";

const IR =
  /(?<string>"[^"]*")|(?<comment>(?:;|\/\/) .*)|(?<name>[%@^#!][\w.$-]+)|(?<op>\b[a-z]+\.[a-z_.]+|(?<== |^ +)[a-z]+\b)|(?<number>\b\d[\d.]*\b)/g;
const ASSEMBLY =
  /(?<comment>;.*)|(?<string>\.LBB\w+)|(?<op>(?<=^\s+|:: )\w+)|(?<name>\b(?:[vsa](?:\d+\b|\[\d+:\d+\])|vcc\w*|exec\w*|m0))|(?<number>\b\d[\w.]*)/g;

export function* tokens(line: string, stage: string, from = 0) {
  const pattern = stage === "amdgcn" ? ASSEMBLY : IR;
  pattern.lastIndex = from;
  for (const { groups = {}, index, 0: text } of line.matchAll(pattern)) {
    yield { kind: Object.keys(groups).find((name) => groups[name]) ?? "", start: index, end: index + text.length };
  }
}

export function highlight(line: string, stage: string): (Node | string)[] {
  const parts: (Node | string)[] = [];
  let position = 0;
  for (const { kind, start, end } of tokens(line, stage)) {
    parts.push(line.slice(position, start), h("span", { className: `amd-${kind}` }, line.slice(start, end)));
    position = end;
  }
  return [...parts, line.slice(position)];
}
