// MindInsight's names for conditions and parameters, in plain words.
import type { Watchpoint } from "../api.ts";

const CONDITIONS: Record<string, string> = {
  tensor_overflow: "NaN or infinity",
  weight_overflow: "Weight with NaN or infinity",
  gradient_exploding: "Gradient with NaN or infinity",
  gradient_vanishing: "Gradient too small",
};

const STATISTICS: Record<string, string> = {
  abs_mean: "mean magnitude",
  max: "maximum",
  min: "minimum",
  max_min: "maximum minus minimum",
  zero_percentage: "% of zeros",
  range_percentage: "% within the range",
  abs_mean_update_ratio: "relative change",
  range_start_inclusive: "range from",
  range_end_inclusive: "range to",
  rtol: "relative tolerance",
};

const SIGNS: Record<string, string> = { gt: " >", lt: " <", ge: " ≥" };

export function conditionText(id: string): string {
  return CONDITIONS[id] ?? id.charAt(0).toUpperCase() + id.slice(1).replaceAll("_", " ");
}

export function parameterText(name: string): string {
  const [, statistic = name, sign = ""] = name.match(/^(.*)_(gt|lt|ge)$/) ?? [];
  return (STATISTICS[statistic] ?? statistic) + (SIGNS[sign] ?? "");
}

export function parametersText({ watch_condition }: Watchpoint): string {
  return watch_condition.params
    .map(({ name, value }) => `${parameterText(name)} ${value}`)
    .join(", ");
}
