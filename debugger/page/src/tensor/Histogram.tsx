import type { JSX } from "preact";
import type { Facts } from "../api.ts";
import { finite, short, whole } from "../format.ts";

export function Histogram({ bins, facts }: { bins: number[]; facts: Facts }): JSX.Element {
  if (finite(facts) === 0) return <p class="histogram muted">No element is finite.</p>;
  const most = Math.max(...bins);
  const edge = (bin: number): string =>
    short(facts.min + ((facts.max - facts.min) * bin) / bins.length);
  return (
    <figure class="histogram">
      <svg
        viewBox={`0 0 ${bins.length} 1`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Histogram"
      >
        {bins.map((count, bin) => {
          // A logarithm keeps a lone outlier in sight.
          const height = Math.log1p(count) / Math.log1p(most);
          return (
            <rect key={bin} x={bin + 0.06} y={1 - height} width={0.88} height={height}>
              <title>{`${edge(bin)} to ${edge(bin + 1)}: ${whole(count)}`}</title>
            </rect>
          );
        })}
      </svg>
      <figcaption>
        <span>{short(facts.min)}</span>
        <span>counts on a log scale</span>
        <span>{short(facts.max)}</span>
      </figcaption>
    </figure>
  );
}
