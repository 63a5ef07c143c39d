// A slice of a tensor: its choice, its heat map and its grid.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { GraphRoutes, TensorQuery, TensorSummary } from "../api.ts";
import { Await, Button, Problem } from "../controls.tsx";
import { useLoaded } from "../hooks.ts";
import { Grid } from "./Grid.tsx";
import { HeatMapView } from "./HeatMapView.tsx";
import { aimAt, indexText, type Place, sliceProblem } from "./slice.ts";

interface Props {
  routes: GraphRoutes;
  query: TensorQuery;
  summary: TensorSummary;
}

/** It starts at the first element that is not finite. */
export function Values({ routes, query, summary }: Props): JSX.Element {
  const { facts, first_not_finite: odd, difference } = summary;
  const { shape } = facts;
  const start = aimAt(shape, odd ?? 0);
  const [axes, setAxes] = useState(start.axes);
  const [target, setTarget] = useState<Place>(start);
  const [slice, setSlice] = useState(`[${start.axes}]`);
  const problem = sliceProblem(axes, shape);
  useEffect(() => {
    if (!problem) setSlice(`[${axes}]`);
  }, [axes, problem]);
  const map = useLoaded((signal) => routes.map(query, slice, signal), [summary, slice]);

  const aim = (element: number) => (): void => {
    const place = aimAt(shape, element);
    setAxes(place.axes);
    setTarget(place);
  };
  const nudge = (event: KeyboardEvent, axis: number): void => {
    const index = Number(axes[axis]) + ({ ArrowUp: 1, ArrowDown: -1 }[event.key] ?? Number.NaN);
    if (!(index >= 0 && index < (shape[axis] ?? 0))) return;
    event.preventDefault();
    setAxes(axes.with(axis, `${index}`));
  };
  return (
    <>
      <div class="row wrap">
        {shape.length > 0 && (
          <fieldset
            class="slice"
            title="An index, or a range as in Python. The arrow keys move an index."
          >
            <legend>Slice</legend>
            {axes.map((text, axis) => (
              <label key={axis}>
                <input
                  value={text}
                  aria-label={`Axis ${axis}, of size ${shape[axis]}`}
                  spellcheck={false}
                  onInput={(event) => setAxes(axes.with(axis, event.currentTarget.value.trim()))}
                  onKeyDown={(event) => nudge(event, axis)}
                />
                <span class="muted">/{shape[axis]}</span>
              </label>
            ))}
          </fieldset>
        )}
        <span class="spacer" />
        {odd !== undefined && (
          <Button act={aim(odd)}>First not finite: {indexText(shape, odd)}</Button>
        )}
        {difference && difference.elements > 0 && (
          <Button act={aim(difference.largest_at)}>
            Largest difference: {indexText(shape, difference.largest_at)}
          </Button>
        )}
      </div>
      {problem && <Problem>{problem}</Problem>}
      <Await loaded={map}>
        {(value) =>
          value.cells.length === 0 ? (
            <p class="muted">This slice has no elements.</p>
          ) : (
            <div
              class={value.columns.count > 2 * value.rows.count ? "planes wide" : "planes"}
              aria-busy={map.loading}
            >
              <HeatMapView map={value} choose={setTarget} />
              <Grid
                map={value}
                target={target}
                load={(window, signal) => routes.cells(query, slice, window, signal)}
              />
            </div>
          )
        }
      </Await>
    </>
  );
}
