// What nodes are coloured by.
import { duration, short, whole } from "../format.ts";
import { drawn, type Item, isBox } from "./tree.ts";

export type ColourBy = "type" | "hits" | "time" | "total" | "own";

export interface Colouring {
  figures: Map<Item, number>;
  text: (figure: number) => string;
  /** From 0 to 1, where `most` is the greatest figure in view. */
  heat: (figure: number, most: number) => number;
  ends: (most: number) => [string, string];
}

/** A box has the sum, or the greatest, of what it holds. */
export function spread(leaves: [Item, number][], combine: "sum" | "max"): Map<Item, number> {
  const figures = new Map<Item, number>();
  for (const [leaf, figure] of leaves) {
    for (let item: Item | undefined = drawn(leaf); item; item = item.box) {
      const soFar = figures.get(item) ?? 0;
      figures.set(item, combine === "sum" ? soFar + figure : Math.max(soFar, figure));
    }
  }
  return figures;
}

export function byHits(figures: Map<Item, number>): Colouring {
  const heat = (figure: number, most: number): number => 0.4 + (0.6 * figure) / most;
  return { figures, text: () => "", heat, ends: (most) => ["no hits", whole(most)] };
}

export function byTime(leaves: [Item, number][]): Colouring {
  const heat = (figure: number, most: number): number => figure / most;
  return {
    figures: spread(leaves, "sum"),
    text: duration,
    heat,
    ends: (most) => ["0", duration(most)],
  };
}

/** The scale is logarithmic, and ends at the tolerance. */
export function byError(leaves: [Item, number][], tolerance: number): Colouring {
  const decades = 2;
  const heat = (figure: number): number =>
    figure > tolerance
      ? 1
      : figure > 0
        ? Math.max(0.6 * (1 + Math.log10(figure / tolerance) / decades), 0)
        : 0;
  return {
    figures: spread(leaves, "max"),
    text: (figure) =>
      figure > 0 && Number.isFinite(figure) ? figure.toExponential(1) : short(figure),
    heat,
    ends: () => [short(tolerance / 10 ** decades), `over ${short(tolerance)}`],
  };
}

const FAMILIES: [family: string, types: RegExp][] = [
  ["product", /conv|gemm|matmul|einsum|attention|lstm|gru|rnn|dense/i],
  ["activation", /[re]lu|sigmoid|tanh|softmax|swish|erf|clip|mish|softplus/i],
  ["norm", /norm|lrn/i],
  ["reduce", /pool|reduce|argm|topk/i],
  [
    "move",
    /shape|transpose|concat|split|slice|gather|squeeze|flatten|expand|cast|pad|tile|identity/i,
  ],
];

export function familyOf(item: Item): string {
  if (isBox(item) || item.kind === "input") return item.kind === "input" ? "input" : "box";
  return FAMILIES.find(([, types]) => types.test(item.type))?.[0] ?? "other";
}
