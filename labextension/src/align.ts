// Two listings → the rows of a side-by-side diff.
import diffSequences from "diff-sequences";

/** Line numbers from 0, or -1 where that side has no line. */
export interface Pair {
  left: number;
  right: number;
  changed: boolean;
}

export interface Fold {
  hidden: Pair[];
}

export type Row = Pair | Fold;
export type Side = "left" | "right";
export type Sides<T> = Record<Side, T>;

export interface Alignment {
  pairs: Pair[];
  /** For a line that is on the other side too, elsewhere in the same loop or stretch: its number there. */
  moved: Sides<Map<number, number>>;
}

const CONTEXT = 3;
/** The search is quadratic in the differences, so longer stretches are cut up first. */
const LONGEST_STRETCH = 1500;
const RUN = 4;

// The package is CommonJS, so a bundler may hand over its exports object in place of the function.
const findCommon: typeof diffSequences = Reflect.get(diffSequences, "default") ?? diffSequences;

/** `cuts` are lines that belong together, such as the starts of corresponding loops. */
export function align(left: number[], right: number[], cuts: [number, number][]): Alignment {
  const pairs: Pair[] = [];
  const moved = { left: new Map<number, number>(), right: new Map<number, number>() };
  let [l, r] = [0, 0];
  const advance = (leftEnd: number, rightEnd: number, changed: boolean) => {
    while (l < leftEnd || r < rightEnd) {
      pairs.push({ left: l < leftEnd ? l++ : -1, right: r < rightEnd ? r++ : -1, changed });
    }
  };
  const stretch = (leftEnd: number, rightEnd: number) => {
    if (Math.min(leftEnd - l, rightEnd - r) > LONGEST_STRETCH) {
      stretch(...middle(left, right, [l, leftEnd], [r, rightEnd]));
      stretch(leftEnd, rightEnd);
      return;
    }
    // Lines that only one side has cannot match.
    const shared = (own: number[], start: number, end: number, other: Set<number>) =>
      Array.from({ length: end - start }, (_, n) => start + n).filter((index) => other.has(own[index]));
    const a = shared(left, l, leftEnd, new Set(right.slice(r, rightEnd)));
    const b = shared(right, r, rightEnd, new Set(left.slice(l, leftEnd)));
    const [aKeys, bKeys] = [Int32Array.from(a, (index) => left[index]), Int32Array.from(b, (index) => right[index])];
    findCommon(
      a.length,
      b.length,
      (i, j) => aKeys[i] === bKeys[j],
      (count, i, j) => {
        for (let n = 0; n < count; n++) {
          advance(a[i + n], b[j + n], true);
          advance(l + 1, r + 1, false);
        }
      },
    );
    advance(leftEnd, rightEnd, true);
  };
  for (const [leftEnd, rightEnd] of [...cuts, [left.length, right.length]]) {
    const first = pairs.length;
    stretch(leftEnd, rightEnd);
    const changed = pairs.slice(first).filter((pair) => pair.changed);
    const removed = new Map<number, number[]>();
    for (const { left: line } of changed.toReversed()) {
      if (line >= 0) removed.get(left[line])?.push(line) ?? removed.set(left[line], [line]);
    }
    for (const { right: line } of changed) {
      const origin = removed.get(right[line])?.pop();
      if (origin !== undefined) {
        moved.left.set(origin, line);
        moved.right.set(line, origin);
      }
    }
  }
  return { pairs, moved };
}

/** Where to cut two stretches: at a run of lines near the middle that each has once, or else at the middle. */
function middle(left: number[], right: number[], [l0, l1]: number[], [r0, r1]: number[]): [number, number] {
  const runs = (keys: number[], start: number, end: number) => {
    const found = new Map<number, number>();
    const quarter = (end - start) >> 2;
    for (let index = start + quarter; index < end - quarter; index++) {
      let hash = 0;
      for (let n = 0; n < RUN; n++) hash = (Math.imul(hash, 1000003) + keys[index + n]) | 0;
      found.set(hash, found.has(hash) ? -1 : index);
    }
    return found;
  };
  const others = runs(right, r0, r1);
  const matches = [...runs(left, l0, l1)]
    .map(([hash, index]): [number, number] => [index, others.get(hash) ?? -1])
    .filter(([a, b]) => a >= 0 && b >= 0);
  // A run that was moved far would make a bad cut, so the one with the usual offset is taken.
  matches.sort((a, b) => a[1] - a[0] - (b[1] - b[0]));
  return matches[matches.length >> 1] ?? [(l0 + l1) >> 1, (r0 + r1) >> 1];
}

/** Hide long runs of lines that are neither changed nor wanted, but for those beside one that is. */
export function fold(pairs: Pair[], isWanted: (pair: Pair) => boolean): Row[] {
  const rows: Row[] = [];
  for (let start = 0; start < pairs.length; ) {
    let end = start;
    while (end < pairs.length && !pairs[end].changed && !isWanted(pairs[end])) end++;
    const from = start === 0 ? 0 : start + CONTEXT;
    const to = end === pairs.length ? end : end - CONTEXT;
    if (to - from > CONTEXT) {
      rows.push(...pairs.slice(start, from), { hidden: pairs.slice(from, to) }, ...pairs.slice(to, end + 1));
    } else {
      rows.push(...pairs.slice(start, end + 1));
    }
    start = end + 1;
  }
  return rows;
}
