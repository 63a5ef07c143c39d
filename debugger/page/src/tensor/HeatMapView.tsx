import type { JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { HeatMap } from "../api.ts";
import { short } from "../format.ts";
import type { Place } from "./slice.ts";

// As in tensor.css. Finite values fade to the page's own colour, so that they suit both themes.
const NEGATIVE = [47, 129, 247];
const POSITIVE = [240, 120, 30];
const NOT_A_NUMBER = [230, 0, 200];
const INFINITE = [0, 175, 110];
/** A few cells that are not finite get rings, since a cell may be one pixel. */
const MOST_RINGS = 40;

/** With an opacity from 0 to 255. */
function colourOf(x: number, most: number): number[] {
  if (!Number.isFinite(x)) return [...(Number.isNaN(x) ? NOT_A_NUMBER : INFINITE), 255];
  return [...(x < 0 ? NEGATIVE : POSITIVE), most > 0 ? 255 * Math.sqrt(Math.abs(x) / most) : 0];
}

export function HeatMapView({
  map,
  choose,
}: {
  map: HeatMap;
  choose: (place: Place) => void;
}): JSX.Element {
  const { width, height, rows, columns } = map;
  const canvas = useRef<HTMLCanvasElement>(null);
  const { cells, most, odd } = useMemo(() => {
    const cells = map.cells.map(Number);
    const most = cells.reduce(
      (soFar, x) => (Number.isFinite(x) ? Math.max(soFar, Math.abs(x)) : soFar),
      0,
    );
    return { cells, most, odd: [...cells.keys()].filter((i) => !Number.isFinite(cells[i])) };
  }, [map]);
  useEffect(() => {
    const image = new ImageData(width, height);
    for (const [i, x] of cells.entries()) image.data.set(colourOf(x, most), 4 * i);
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [cells, most, width, height]);
  const click = (event: MouseEvent): void => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const at = (share: number, count: number): number =>
      Math.min(Math.floor(share * count), count - 1);
    choose({
      row: at((event.clientY - box.top) / box.height, rows.count),
      column: at((event.clientX - box.left) / box.width, columns.count),
    });
  };
  return (
    <figure class="heat-map">
      <div
        style={{
          "--ratio": Math.min(Math.max(columns.count / rows.count, 0.25), rows.count > 3 ? 7 : 24),
        }}
      >
        <canvas ref={canvas} width={width} height={height} aria-label="Heat map" onClick={click} />
        {odd.length <= MOST_RINGS &&
          odd.map((i) => (
            <span
              key={i}
              class={Number.isNaN(cells[i]) ? "ring nan" : "ring infinite"}
              style={{
                left: `${(((i % width) + 0.5) * 100) / width}%`,
                top: `${((Math.floor(i / width) + 0.5) * 100) / height}%`,
              }}
            />
          ))}
      </div>
      <figcaption>
        {most > 0 && (
          <span>
            {short(-most)} <span class="ramp signed" /> {short(most)}
          </span>
        )}
        <span>
          <span class="swatch nan" /> NaN
        </span>
        <span>
          <span class="swatch infinite" /> ±∞
        </span>
        {cells.length < rows.count * columns.count && (
          <span>A cell shows the largest of its block.</span>
        )}
      </figcaption>
    </figure>
  );
}
