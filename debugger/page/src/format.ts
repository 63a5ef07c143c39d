import type { Facts, Wide } from "./api.ts";

/** Four significant digits. */
export function short(wide: Wide): string {
  const x = Number(wide);
  if (!Number.isFinite(x)) return Number.isNaN(x) ? "NaN" : x > 0 ? "+∞" : "-∞";
  const size = Math.abs(x);
  if (size !== 0 && (size < 1e-3 || size >= 1e7))
    return Number(x.toPrecision(3)).toExponential().replace("e+", "e");
  return `${size >= 1000 ? Math.round(x) : Number(x.toPrecision(4))}`;
}

export const whole = (count: number): string => count.toLocaleString("en");

export const counted = (count: number, noun: string): string =>
  `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds: number): string {
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

/** A size of -1 is free, and a lone -2 is a free rank. */
export function shapeText(shape: number[]): string {
  if (shape[0] === -2) return "";
  return shape.map((size) => (size < 0 ? "?" : size)).join("×") || "scalar";
}

export const infinities = (facts: Facts): number =>
  facts.negative_infinities + facts.positive_infinities;

export const finite = (facts: Facts): number => facts.count - facts.nans - infinities(facts);

/** A title with a long path keeps its last two parts. */
export const brief = (title: string): string => title.replace(/^(\w: )?.*(?=(\/[^/]+){2}$)/, "$1…");
