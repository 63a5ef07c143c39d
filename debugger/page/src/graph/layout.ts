// Lays out what is open, with the Eclipse Layout Kernel in a worker.
import elk, { type ElkExtendedEdge, type ElkNode, type ElkPoint } from "elkjs/lib/elk-api.js";
import { counted, shapeText, whole } from "../format.ts";
import { type Item, isBox, type Tree, typesIn } from "./tree.ts";

export const HEAD_HEIGHT = 40;
const MOST_TEXT_WIDTH = 250;
/** Beside the subtitle, for a time or an error. */
const FIGURE_WIDTH = 56;
// As in graph.css.
const FONTS = { title: "600 13px system-ui", subtitle: "11px system-ui", edge: "10.5px system-ui" };

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Shape extends Rect {
  item: Item;
  title: string;
  subtitle: string;
  isOpen: boolean;
}

export interface Line {
  from: Item;
  to: Item;
  points: ElkPoint[];
  label?: Rect & { text: string };
}

export interface Layout extends Rect {
  /** A box comes before its members. */
  shapes: Map<Item, Shape>;
  lines: Line[];
}

const SPACING = {
  "elk.spacing.nodeNode": "22",
  "elk.spacing.edgeNode": "14",
  "elk.spacing.edgeLabel": "4",
  "elk.layered.spacing.nodeNodeBetweenLayers": "12",
  "elk.layered.spacing.edgeNodeBetweenLayers": "10",
  "elk.layered.spacing.edgeEdgeBetweenLayers": "6",
  "elk.layered.mergeEdges": "true",
  "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
};

const engine = new (elk as unknown as typeof elk.default)({ workerUrl: "layout.js" });
const ruler = new OffscreenCanvas(0, 0).getContext("2d") as OffscreenCanvasRenderingContext2D;

function widthOf(text: string, font: string): number {
  ruler.font = font;
  return ruler.measureText(text).width;
}

/** Names differ most at their ends, so it is the start that goes. */
function fitted(text: string, font: string): string {
  let kept = text.slice(-80);
  while (widthOf(kept, font) > MOST_TEXT_WIDTH) kept = kept.slice(1);
  return kept === text ? text : `…${kept}`;
}

function textsOf(item: Item): [title: string, subtitle: string] {
  if (item.kind === "fold") {
    const common = typesIn(item).slice(0, 3);
    return [item.label, common.map(([type, count]) => `${whole(count)} ${type}`).join(", ")];
  }
  if (isBox(item)) return [item.label, counted(item.size, "node")];
  if (item.kind === "input") return [item.label, "input"];
  const parts = item.label.split("/");
  return [item.type, (parts.at(-1) === item.type ? parts.slice(0, -1) : parts).join("/")];
}

/** Of several tensors, the one with most axes is the likeliest to be the data. */
function labelOf(makers: Set<Item>): string {
  const shapes = [...makers].flatMap((maker) => maker.shapes);
  const chief = shapes.reduce((a, b) => (b.length > a.length ? b : a), shapes[0] ?? [-2]);
  return shapeText(chief) + (shapes.length > 1 ? ", …" : "");
}

/** Each edge, moved out to the closed boxes around its ends. Those that then coincide are one. */
function linksOf(
  tree: Tree,
  shapes: Map<Item, Shape>,
): { from: Item; to: Item; makers: Set<Item> }[] {
  const visible = (item: Item): Item => (shapes.has(item) || !item.box ? item : visible(item.box));
  const links = new Map<string, { from: Item; to: Item; makers: Set<Item> }>();
  for (const [maker, user] of tree.edges) {
    const [from, to] = [visible(maker), visible(user)];
    if (from === to) continue;
    const link = links.get(`${from.id} ${to.id}`) ?? { from, to, makers: new Set<Item>() };
    links.set(`${from.id} ${to.id}`, link);
    link.makers.add(maker);
  }
  return [...links.values()];
}

export async function layOut(tree: Tree, open: ReadonlySet<Item>): Promise<Layout> {
  const shapes = new Map<Item, Shape>();
  const describe = (item: Item): ElkNode => {
    const texts = textsOf(item);
    const [title, subtitle] = [fitted(texts[0], FONTS.title), fitted(texts[1], FONTS.subtitle)];
    const text = Math.max(
      widthOf(title, FONTS.title),
      widthOf(subtitle, FONTS.subtitle) + FIGURE_WIDTH,
    );
    const size = { width: Math.max(text + (isBox(item) ? 54 : 30), 110), height: HEAD_HEIGHT };
    shapes.set(item, { item, title, subtitle, isOpen: open.has(item), x: 0, y: 0, ...size });
    if (!open.has(item)) return { id: `${item.id}`, ...size };
    return {
      id: `${item.id}`,
      children: item.members.map(describe),
      layoutOptions: {
        ...SPACING,
        "elk.padding": `[top=${HEAD_HEIGHT + 8},left=16,bottom=16,right=16]`,
        "elk.nodeSize.constraints": "MINIMUM_SIZE",
        // The kernel works left to right and then turns the picture, but not this size.
        "elk.nodeSize.minimum": `(${size.height},${size.width})`,
      },
    };
  };
  const children = tree.root.members.map(describe);
  const links = linksOf(tree, shapes);
  const labelled = new Set<string>();
  const edges = links.map(({ from, to, makers }, i): ElkExtendedEdge => {
    // Edges without labels share one line, as those of a mask to every layer should.
    const text = labelled.has(`${from.id} ${labelOf(makers)}`) ? "" : labelOf(makers);
    labelled.add(`${from.id} ${text}`);
    const labels = text ? [{ text, width: widthOf(text, FONTS.edge), height: 12 }] : [];
    return { id: `edge ${i}`, sources: [`${from.id}`], targets: [`${to.id}`], labels };
  });
  const result: ElkNode = await engine.layout({
    id: "root",
    children,
    edges,
    layoutOptions: {
      ...SPACING,
      "elk.algorithm": "layered",
      "elk.direction": "DOWN",
      "elk.hierarchyHandling": "INCLUDE_CHILDREN",
      "elk.json.shapeCoords": "ROOT",
      "elk.json.edgeCoords": "ROOT",
    },
  });
  const rectOf = ({ x = 0, y = 0, width = 0, height = 0 }: Partial<Rect>): Rect => ({
    x,
    y,
    width,
    height,
  });
  const place = (node: ElkNode): void => {
    Object.assign(shapes.get(tree.at(Number(node.id))) ?? {}, rectOf(node));
    node.children?.forEach(place);
  };
  result.children?.forEach(place);
  const lines = links.map(({ from, to }, i): Line => {
    const { sections = [], labels: [label] = [] } = result.edges?.[i] ?? {};
    return {
      from,
      to,
      points: sections.flatMap((each) => [
        each.startPoint,
        ...(each.bendPoints ?? []),
        each.endPoint,
      ]),
      label: label && { text: label.text ?? "", ...rectOf(label) },
    };
  });
  return { ...rectOf(result), shapes, lines };
}
