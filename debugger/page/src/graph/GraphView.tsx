// The graph: which scopes are open, and where the camera looks.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, Problem } from "../controls.tsx";
import { useLoaded, useShortcut } from "../hooks.ts";
import { Camera } from "./camera.ts";
import { type Actions, Drawing, type Marks, mostOf } from "./Drawing.tsx";
import { HEAD_HEIGHT, type Layout, layOut } from "./layout.ts";
import { Search } from "./Search.tsx";
import { boxesAround, drawn, type Item, isBox, type Tree } from "./tree.ts";

/** Scopes start open for as long as the picture stays about this small. */
const FIRST_SHAPES = 24;
/** Up to this many nodes, nothing starts folded. */
const SMALL_GRAPH = 150;
const KEY_PAN = 80;

interface Props {
  tree: Tree;
  marks: Marks;
  select: (item: Item) => void;
  /** More tools, beside the search. */
  children: ComponentChildren;
}

function firstOpen(tree: Tree): Set<Item> {
  const isSmall = tree.root.size <= SMALL_GRAPH;
  const open = new Set(tree.items.filter((item) => isSmall && item.kind === "fold"));
  for (let level = tree.root.members; level.some(isBox); ) {
    const boxes = level.filter(isBox);
    const holdsAll = boxes.length === 1 && boxes[0]?.size === tree.root.size;
    level = level.flatMap((item) => (isBox(item) ? item.members : item));
    if (level.length > FIRST_SHAPES && !holdsAll) break;
    for (const box of boxes) open.add(box);
  }
  return open;
}

function Legend({ layout, marks }: { layout: Layout; marks: Marks }): JSX.Element | null {
  if (!marks.colouring || marks.colouring.figures.size === 0) return null;
  const [low, high] = marks.colouring.ends(mostOf(layout, marks.colouring));
  return (
    <div class="legend">
      {low} <span class="ramp" /> {high}
    </div>
  );
}

export function GraphView({ tree, marks, select, children }: Props): JSX.Element {
  const selected = marks.selected && drawn(marks.selected);
  const [open, setOpen] = useState(
    () => new Set([...firstOpen(tree), ...(selected ? boxesAround(selected) : [])]),
  );
  const layout = useLoaded(() => layOut(tree, open), [open]);
  const frame = useRef<SVGSVGElement>(null);
  const camera = useRef<Camera>(null);
  const last = useRef<Layout>(null);
  // What is to stay in place through the next layout, and what is to be brought into view.
  const anchor = useRef<Item>(null);
  const [wanted, setWanted] = useState(selected);

  const reveal = (item: Item | undefined): void => {
    const closed = item ? boxesAround(item).filter((box) => !open.has(box)) : [];
    if (closed.length > 0) setOpen(new Set([...open, ...closed]));
    setWanted(item);
  };
  useEffect(() => reveal(selected), [selected]);

  useLayoutEffect(() => {
    const now = layout.value;
    if (!frame.current || !now || layout.loading) return;
    camera.current ??= new Camera(frame.current);
    const [before, after] = [last.current, now].map(
      (each) => anchor.current && each?.shapes.get(anchor.current),
    );
    if (before && after) camera.current.follow(before, after);
    if (!last.current) camera.current.fit(now, false);
    [last.current, anchor.current] = [now, null];
    const shape = wanted && now.shapes.get(wanted);
    if (shape)
      camera.current.reveal({ ...shape, width: Math.min(shape.width, 300), height: HEAD_HEIGHT });
    setWanted(undefined);
  }, [layout.value, layout.loading, wanted]);

  const actions: Actions = {
    select,
    toggle: (item) => {
      const next = new Set(open);
      if (!next.delete(item)) next.add(item);
      anchor.current = item;
      setOpen(next);
    },
    reach: (shape) => setWanted(shape.item),
  };
  const closeAll = (): void => {
    last.current = null;
    setOpen(new Set());
  };
  useShortcut("ArrowLeft", () => camera.current?.pan(KEY_PAN, 0));
  useShortcut("ArrowRight", () => camera.current?.pan(-KEY_PAN, 0));
  useShortcut("ArrowUp", () => camera.current?.pan(0, KEY_PAN));
  useShortcut("ArrowDown", () => camera.current?.pan(0, -KEY_PAN));

  return (
    <section class="graph" aria-label="Graph" aria-busy={layout.loading}>
      <div class="tools">
        <Search
          tree={tree}
          choose={(item) => {
            select(item);
            reveal(drawn(item));
          }}
        />
        {children}
        {layout.loading && <output class="loading">Laying out…</output>}
        {layout.error && <Problem>{layout.error}</Problem>}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: no HTML element can hold a drawing. */}
      <svg ref={frame} role="tree" aria-label="Nodes" class={marks.colouring && "coloured"}>
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="7.5"
          refY="4"
          markerWidth="7"
          markerHeight="7"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0.5L8 4L0 7.5z" />
        </marker>
        <g>
          {layout.value && (
            <Drawing layout={layout.value} marks={{ ...marks, selected }} actions={actions} />
          )}
        </g>
      </svg>
      {tree.root.members.length === 0 && <p class="middle muted">This graph has no nodes.</p>}
      {layout.value && <Legend layout={layout.value} marks={marks} />}
      <div class="zoom">
        <Button act={open.size > 0 && closeAll}>Close all</Button>
        <Button act={() => camera.current?.zoom(1 / 1.25)} label="Zoom out" shortcut="-">
          −
        </Button>
        <Button act={() => camera.current?.zoom(1.25)} label="Zoom in" shortcut="+">
          +
        </Button>
        <Button
          act={() => layout.value && camera.current?.fit(layout.value, true)}
          hint="Show the whole graph"
          shortcut="F"
        >
          Fit
        </Button>
      </div>
    </section>
  );
}
