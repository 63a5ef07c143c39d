// Many exporters give nodes no scopes. A long list of siblings is therefore folded into parts.

/** A list longer than this is folded. */
export const MOST_UNFOLDED = 80;
const PART_SIZE = 40;
const MOST_PARTS = 40;

/**
 * The ends of the parts of [begin, end). `crossing[i]` counts the tensors that are made before item
 * i and used from it on. Cutting where that is least tends to find the layers of a network.
 */
export function partEnds(crossing: Int32Array, begin: number, end: number): number[] {
  const parts = Math.min(Math.ceil((end - begin) / PART_SIZE), MOST_PARTS);
  const size = (end - begin) / parts;
  const ends: number[] = [];
  for (let part = 1; part < parts; ++part) {
    const ideal = Math.round(begin + part * size);
    let best = ideal;
    for (let distance = 1; distance < size * 0.4; ++distance) {
      for (const at of [ideal - distance, ideal + distance]) {
        if ((crossing[at] ?? 0) < (crossing[best] ?? 0)) best = at;
      }
    }
    ends.push(best);
  }
  return [...ends, end];
}
