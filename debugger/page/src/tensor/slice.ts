// A slice is one text for each axis, as in Python: an index, or a range.

export interface Place {
  row: number;
  column: number;
}

export interface Aim extends Place {
  axes: string[];
}

function indicesOf(shape: number[], element: number): number[] {
  let rest = element;
  return shape
    .toReversed()
    .map((size) => {
      const index = size > 0 ? rest % size : 0;
      rest = Math.floor(rest / Math.max(size, 1));
      return index;
    })
    .toReversed();
}

/** The table that holds an element: the last two axes that are longer than one. */
export function aimAt(shape: number[], element: number): Aim {
  const indices = indicesOf(shape, element);
  const free = [...shape.keys()].filter((axis) => shape[axis] !== 1).slice(-2);
  const [column = 0, row = 0] = free.map((axis) => indices[axis]).toReversed();
  return {
    axes: indices.map((index, axis) => (free.includes(axis) ? ":" : `${index}`)),
    row,
    column,
  };
}

export const indexText = (shape: number[], element: number): string =>
  `[${indicesOf(shape, element).join(", ")}]`;

/** Empty if the server can take it. */
export function sliceProblem(axes: string[], shape: number[]): string {
  for (const [axis, text] of axes.entries()) {
    const size = shape[axis] ?? 0;
    if (!/^(-?\d+|(-?\d+)?:(-?\d+)?(:(-?0*[1-9]\d*)?)?)$/.test(text))
      return `Axis ${axis}: expected an index such as 3, or a range such as : or 0:10.`;
    if (Number(text) >= size || Number(text) < -size)
      return `Axis ${axis} has no index ${text}: its size is ${size}.`;
  }
  return axes.filter((text) => text.includes(":")).length > 2
    ? "At most two axes can be ranges."
    : "";
}
