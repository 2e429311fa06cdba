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

const CONTEXT = 3;

// The package is CommonJS, so a bundler may hand over its exports object in place of the function.
const findCommon: typeof diffSequences = Reflect.get(diffSequences, "default") ?? diffSequences;

export function align(left: number[], right: number[]): Pair[] {
  const pairs: Pair[] = [];
  let [l, r] = [0, 0];
  const advance = (leftEnd: number, rightEnd: number, changed: boolean) => {
    while (l < leftEnd || r < rightEnd) {
      pairs.push({ left: l < leftEnd ? l++ : -1, right: r < rightEnd ? r++ : -1, changed });
    }
  };
  // Lines that only one side has cannot match, and the search is quadratic in the differences that it is given.
  const shared = (own: number[], other: Set<number>) => [...own.keys()].filter((index) => other.has(own[index]));
  const [a, b] = [shared(left, new Set(right)), shared(right, new Set(left))];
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
  advance(left.length, right.length, true);
  return pairs;
}

/** Hide long unchanged runs, but for the lines beside a change. */
export function fold(pairs: Pair[]): Row[] {
  const rows: Row[] = [];
  for (let start = 0; start < pairs.length; ) {
    let end = start;
    while (end < pairs.length && !pairs[end].changed) end++;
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
