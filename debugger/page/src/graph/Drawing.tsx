// The shapes and lines of a layout, in SVG.
import type { JSX } from "preact";
import { counted, whole } from "../format.ts";
import { type Colouring, familyOf } from "./colours.ts";
import { HEAD_HEIGHT, type Layout, type Line, type Shape } from "./layout.ts";
import { type Item, isBox } from "./tree.ts";

export interface Marks {
  selected?: Item;
  /** What holds the node at which the run stands. */
  current: Item[];
  hits: Map<Item, number>;
  /** While a watchpoint's nodes are shown. */
  watched?: Map<Item, number>;
  colouring?: Colouring;
}

export interface Actions {
  select: (item: Item) => void;
  toggle: (item: Item) => void;
  /** The keyboard has moved to it. */
  reach: (shape: Shape) => void;
}

/** The greatest figure among the shapes that are not open. */
export function mostOf(layout: Layout, colouring: Colouring): number {
  const closed = [...layout.shapes.values()].filter((shape) => !shape.isOpen);
  return Math.max(0, ...closed.map((shape) => colouring.figures.get(shape.item) ?? 0));
}

function pathOf({ points }: Line): string {
  const radius = 7;
  return points
    .map((point, i) => {
      const [before, after] = [points[i - 1], points[i + 1]];
      if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
      const toward = (other: typeof point): string => {
        const [dx, dy] = [other.x - point.x, other.y - point.y];
        const share = Math.min(radius / Math.hypot(dx, dy), 0.5);
        return `${point.x + dx * share} ${point.y + dy * share}`;
      };
      return `L${toward(before)}Q${point.x} ${point.y} ${toward(after)}`;
    })
    .join("");
}

function Node(props: { shape: Shape; marks: Marks; most: number; actions: Actions }): JSX.Element {
  const { shape, marks, actions } = props;
  const { item, width, height, isOpen } = shape;
  const figure = marks.colouring?.figures.get(item);
  const heat = figure && !isOpen ? (marks.colouring?.heat(figure, props.most) ?? 0) : 0;
  const hits = isOpen ? 0 : (marks.hits.get(item) ?? 0);
  const left = isBox(item) ? 34 : 14;
  const classes = {
    open: isOpen,
    selected: item === marks.selected,
    current: !isOpen && marks.current.includes(item),
    unwatched: marks.watched && !marks.watched.has(item),
  };
  const press = (event: KeyboardEvent): void => {
    if (event.key === "Enter") actions.select(item);
    if (event.key === " " && isBox(item)) actions.toggle(item);
  };
  return (
    <g
      class={`node ${familyOf(item)} ${Object.entries(classes)
        .flatMap(([name, has]) => (has ? name : []))
        .join(" ")}`}
      transform={`translate(${shape.x} ${shape.y})`}
      style={{ "--heat": heat }}
      role="treeitem"
      tabindex={0}
      aria-label={item.name}
      aria-selected={item === marks.selected}
      aria-expanded={isBox(item) ? isOpen : undefined}
      onClick={(event) =>
        ((event.target as Element).closest(".toggle") ? actions.toggle : actions.select)(item)
      }
      onDblClick={(event) =>
        isBox(item) && !(event.target as Element).closest(".toggle") && actions.toggle(item)
      }
      onKeyDown={press}
      onKeyUp={(event) => event.key === "Tab" && actions.reach(shape)}
    >
      <title>{hits ? `${item.name}: ${counted(hits, "hit")}` : item.name}</title>
      <rect class="body" width={width} height={height} rx={item.kind === "input" ? 20 : 7} />
      {item.kind === "operator" && (
        <rect class="stripe" x={4} y={7} width={3.5} height={HEAD_HEIGHT - 14} rx={1.75} />
      )}
      {isBox(item) && (
        <g class="toggle">
          <rect x={6} y={9} width={22} height={22} rx={5} />
          <path d={isOpen ? "M12 20h10" : "M12 20h10M17 15v10"} />
        </g>
      )}
      <text class="title" x={left} y={shape.subtitle ? 17 : 24.5}>
        {shape.title}
      </text>
      <text class="subtitle" x={left} y={32}>
        {shape.subtitle}
      </text>
      {figure !== undefined && (
        <text class="figure" x={width - 9} y={32}>
          {marks.colouring?.text(figure)}
        </text>
      )}
      {hits > 0 && (
        <g class="badge" transform={`translate(${width - 3} 2)`}>
          <circle r={10} />
          <text y={3.5}>{hits > 99 ? "99+" : isBox(item) ? whole(hits) : "!"}</text>
        </g>
      )}
    </g>
  );
}

export function Drawing(props: { layout: Layout; marks: Marks; actions: Actions }): JSX.Element {
  const { layout, marks, actions } = props;
  const most = marks.colouring ? mostOf(layout, marks.colouring) : 0;
  const shapes = (areOpen: boolean): JSX.Element[] =>
    [...layout.shapes.values()]
      .filter((shape) => shape.isOpen === areOpen)
      .map((shape) => (
        <Node key={shape.item.id} shape={shape} marks={marks} most={most} actions={actions} />
      ));
  return (
    <>
      {[
        ...shapes(true),
        ...layout.lines.map((line) => (
          <g
            key={`${line.from.id} ${line.to.id}`}
            class={line.from === marks.selected || line.to === marks.selected ? "edge lit" : "edge"}
          >
            <path d={pathOf(line)} marker-end="url(#arrow)" />
            {line.label && (
              <text x={line.label.x} y={line.label.y + 10}>
                {line.label.text}
              </text>
            )}
          </g>
        )),
        ...shapes(false),
      ]}
    </>
  );
}
