// The values of a slice. Only those in view are fetched.
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Cells, HeatMap, Walk, Window } from "../api.ts";
import { Problem } from "../controls.tsx";
import { short } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import type { Place } from "./slice.ts";

// As in tensor.css.
const CELL = { width: 88, height: 24 };
/** Browsers cannot make an element much larger. Past it, a pixel scrolls further. */
const MOST_PIXELS = 8e6;

interface Props {
  map: HeatMap;
  target: Place;
  load: (window: Window, signal: AbortSignal) => Promise<Cells>;
}

const indexAt = ({ start, step }: Walk, place: number): number => start + place * step;

function Cell({ text, isTarget }: { text: string; isTarget: boolean }): JSX.Element {
  const x = Number(text);
  const kind = Number.isNaN(x) ? "nan" : !Number.isFinite(x) ? "infinite" : x === 0 ? "muted" : "";
  return (
    <td class={isTarget ? `${kind} target` : kind} title={text}>
      {/^-?\d{1,9}$/.test(text) ? text : short(x)}
    </td>
  );
}

export function Grid({ map, target, load }: Props): JSX.Element {
  const { rows, columns } = map;
  const frame = useRef<HTMLElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [first, setFirst] = useState<Place>({ row: 0, column: 0 });
  // One row and one column hold the indices.
  const height = Math.max(Math.floor(size.height / CELL.height) - 1, 1);
  const width = Math.max(Math.floor(size.width / CELL.width) - 1, 1);
  const beyond = {
    row: Math.max(rows.count - height, 0),
    column: Math.max(columns.count - width, 0),
  };
  const down = Math.min(CELL.height, MOST_PIXELS / beyond.row);
  const across = Math.min(CELL.width, MOST_PIXELS / beyond.column);

  useLayoutEffect(() => {
    const element = frame.current as HTMLElement;
    const observer = new ResizeObserver(() =>
      setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  // Where a pixel is several cells, scrolling alone would not land on the target.
  const aimed = useRef("");
  useEffect(() => {
    const element = frame.current as HTMLElement;
    const before = (place: number, shown: number, most: number): number =>
      Math.min(Math.max(place - (shown >> 1), 0), most);
    const place = {
      row: before(target.row, height, beyond.row),
      column: before(target.column, width, beyond.column),
    };
    element.scrollTo(place.column * across, place.row * down);
    aimed.current = `${element.scrollLeft} ${element.scrollTop}`;
    setFirst(place);
  }, [target, height, width, beyond.row, beyond.column, across, down]);
  const scroll = ({ scrollLeft, scrollTop }: HTMLElement): void => {
    if (aimed.current === `${scrollLeft} ${scrollTop}`) return;
    aimed.current = "";
    setFirst({
      row: Math.min(Math.round(scrollTop / down), beyond.row),
      column: Math.min(Math.round(scrollLeft / across), beyond.column),
    });
  };

  const cells = useLoaded(
    (signal) => load({ ...first, height: height + 1, width: width + 1 }, signal),
    [map, first.row, first.column, height, width],
  );
  const { row = 0, column = 0, lines = [] } = cells.value ?? {};
  return (
    <section
      ref={frame}
      class="grid"
      aria-label="Values"
      onScroll={(event) => scroll(event.currentTarget)}
    >
      <div
        style={{
          width: `${size.width + beyond.column * across}px`,
          height: `${size.height + beyond.row * down}px`,
        }}
      >
        <div class="window" style={{ width: `${size.width}px`, height: `${size.height}px` }}>
          {cells.error && !cells.value && <Problem>{cells.error}</Problem>}
          <table>
            <thead>
              <tr>
                <td />
                {lines[0]?.map((_, i) => (
                  <th key={i} scope="col">
                    {indexAt(columns, column + i)}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {lines.map((line, i) => (
                <tr key={i}>
                  <th scope="row">{indexAt(rows, row + i)}</th>
                  {line.map((text, j) => (
                    <Cell
                      key={j}
                      text={text}
                      isTarget={row + i === target.row && column + j === target.column}
                    />
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
    </section>
  );
}
