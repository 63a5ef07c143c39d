// A graph as it is drawn. As in Netron, weights and constants belong to the node that uses them. A
// scope with one member gives way to that member, and a scope with many is folded.
import type { NodeKind, Outline } from "../api.ts";
import { whole } from "../format.ts";
import { MOST_UNFOLDED, partEnds } from "./fold.ts";

/** A training graph has hundreds of inputs, which would bury it. Those are treated as weights. */
const MOST_INPUTS = 16;
const LEAST_GLUE = 12;

export interface Item {
  /** Its place in the outline. Folds come after that. */
  id: number;
  name: string;
  label: string;
  kind: NodeKind | "fold";
  type: string;
  shapes: number[][];
  inputs: Item[];
  consumers: Item[];
  /** When its first operator runs. */
  position: number;
  /** How many operators it holds. */
  size: number;
  /** What is drawn in its place, if it is not drawn itself. */
  standIn?: Item;
  /** What it is drawn inside. */
  box?: Item;
  members: Item[];
}

export const isBox = (item: Item): boolean => item.kind === "scope" || item.kind === "fold";

export const drawn = (item: Item): Item => (item.standIn ? drawn(item.standIn) : item);

/** The boxes around it, outermost first. */
export function boxesAround(item: Item): Item[] {
  const boxes: Item[] = [];
  for (let box = drawn(item).box; box; box = box.box) boxes.unshift(box);
  return boxes;
}

/** The leaves that it holds, with the weights and inputs that those use. */
export function leavesOf(item: Item): Item[] {
  if (isBox(item)) return (item.standIn ? [item.standIn] : item.members).flatMap(leavesOf);
  return [item, ...item.inputs.filter((input) => input.kind !== "operator")];
}

/** How many operators of each type it holds, the commonest first. */
export function typesIn(box: Item): [type: string, count: number][] {
  const operators = leavesOf(box).filter((leaf) => leaf.kind === "operator");
  return [...Map.groupBy(operators, (leaf) => leaf.type)]
    .map(([type, all]): [string, number] => [type, all.length])
    .sort(([, a], [, b]) => b - a);
}

function blank(id: number, kind: Item["kind"], label: string): Item {
  const lists = { shapes: [], inputs: [], consumers: [], members: [] };
  return { id, kind, label, name: label, type: "", position: -1, size: 0, ...lists };
}

export class Tree {
  readonly items: Item[];
  readonly root = blank(-1, "scope", "");
  /** Between drawn leaves. */
  readonly edges: [from: Item, to: Item][] = [];
  readonly #byName = new Map<string, Item>();

  constructor({ nodes, order }: Outline) {
    this.items = nodes.map(([part, kind, type, , , shapes], id) => ({
      ...blank(id, kind, part),
      type,
      shapes,
    }));
    const children = new Map<Item, Item[]>();
    for (const [id, [, , , parent, inputs]] of nodes.entries()) {
      const item = this.at(id);
      item.inputs = inputs.map((input) => this.at(input));
      for (const input of item.inputs) input.consumers.push(item);
      const siblings = children.get(this.at(parent)) ?? [];
      siblings.push(item);
      children.set(this.at(parent), siblings);
    }
    for (const [position, id] of order.entries()) Object.assign(this.at(id), { position, size: 1 });
    this.#gather(this.root, children);
    this.#placeParameters();
    for (const item of this.items) {
      for (const input of item.inputs) {
        if (input.kind === "operator" || drawn(input).kind === "input")
          this.edges.push([drawn(input), item]);
      }
    }
    this.#foldAll();
    for (const item of this.items) this.#byName.set(item.name, item);
  }

  /** -1 is the root. */
  at(id: number): Item {
    return this.items[id] ?? this.root;
  }

  find(name: string | undefined): Item | undefined {
    return name === undefined ? undefined : this.#byName.get(name);
  }

  /** Those whose name or type holds every word, in running order. */
  search(text: string): Item[] {
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (item: Item): boolean => {
      const hay = `${item.name} ${isBox(item) ? "" : item.type}`.toLowerCase();
      return item.kind !== "fold" && words.every((word) => hay.includes(word));
    };
    const rank = (item: Item): number =>
      item.kind === "weight" || item.kind === "constant" ? 1 : 0;
    return this.items
      .filter(matches)
      .sort(
        (a, b) =>
          rank(a) - rank(b) ||
          drawn(a).position - drawn(b).position ||
          a.name.length - b.name.length,
      );
  }

  /** Names all within `scope`, and gives it its members. */
  #gather(scope: Item, children: Map<Item, Item[]>): void {
    for (const child of children.get(scope) ?? []) {
      if (scope !== this.root) child.name = `${scope.name}/${child.label}`;
      if (isBox(child)) this.#gather(child, children);
      if (child.size === 0) continue;
      scope.members.push(drawn(child));
      scope.size += child.size;
    }
    scope.members.sort((a, b) => a.position - b.position);
    const [first, second] = scope.members;
    scope.position = first?.position ?? -1;
    if (scope === this.root) {
      for (const member of scope.members) member.box = undefined;
    } else if (first && !second) {
      first.label = `${scope.label}/${first.label}`;
      scope.standIn = first;
      scope.members = [];
    } else {
      for (const member of scope.members) member.box = scope;
    }
  }

  /** The server has a copy of an input in each scope that uses it. One is drawn, at the top. */
  #placeParameters(): void {
    const inputs = Map.groupBy(
      this.items.filter((item) => item.kind === "input"),
      (item) => item.label,
    );
    for (const item of this.items) {
      if (item.kind === "operator" || isBox(item)) continue;
      const isDrawn = item.kind === "input" && inputs.size <= MOST_INPUTS;
      const standIn = isDrawn ? inputs.get(item.label)?.[0] : item.consumers[0];
      if (standIn === item) this.root.members.unshift(item);
      else item.standIn = standIn;
    }
  }

  #foldAll(): void {
    const places = new Map<Item, number>();
    const boxes = [this.root, ...this.items.filter(isBox)];
    for (const box of boxes) {
      for (const [place, member] of box.members.entries()) places.set(member, place);
    }
    // For each item, the place of the last sibling that uses something of it.
    const lastUses = new Map<Item, number>();
    for (const [from, to] of this.edges) {
      const [a, b] = [
        [...boxesAround(from), from],
        [...boxesAround(to), to],
      ];
      const depth = a.findIndex((item, i) => item !== b[i]);
      const [maker, user] = [a[depth], b[depth]];
      if (maker && user)
        lastUses.set(maker, Math.max(lastUses.get(maker) ?? 0, places.get(user) ?? 0));
    }
    for (const box of boxes) {
      const { members } = box;
      if (members.length <= MOST_UNFOLDED) {
        this.#foldGlue(box);
        continue;
      }
      const ending = new Int32Array(members.length);
      let alive = 0;
      const crossing = Int32Array.from(members, (member, place) => {
        const before = alive;
        const last = lastUses.get(member) ?? 0;
        if (last > place) {
          ending[last] = (ending[last] ?? 0) + 1;
          ++alive;
        }
        alive -= ending[place] ?? 0;
        return before;
      });
      const inputs = members.filter((member) => member.kind === "input");
      box.members = [
        ...inputs,
        ...this.#fold(box, members, crossing, inputs.length, members.length),
      ];
    }
  }

  /** What stands inside `box` for those of `all` in [begin, end). */
  #fold(box: Item, all: Item[], crossing: Int32Array, begin: number, end: number): Item[] {
    let members = all.slice(begin, end);
    if (members.length > MOST_UNFOLDED) {
      members = partEnds(crossing, begin, end).map((stop, i, ends) => {
        return this.#newFold(all, crossing, ends[i - 1] ?? begin, stop);
      });
    }
    for (const member of members) member.box = box === this.root ? undefined : box;
    return members;
  }

  #newFold(all: Item[], crossing: Int32Array, begin: number, end: number): Item {
    const [first, last] = [all[begin] ?? this.root, all[end - 1] ?? this.root];
    const label = `Nodes ${whole(first.position + 1)} to ${whole(last.position + last.size)}`;
    const fold = blank(this.items.length, "fold", label);
    this.items.push(fold);
    fold.name = `${first.name} … ${last.label}`;
    fold.position = first.position;
    fold.members = this.#fold(fold, all, crossing, begin, end);
    fold.size = fold.members.reduce((sum, member) => sum + member.size, 0);
    return fold;
  }

  /** Between a network's scopes, exporters leave runs of glue, such as the making of a mask. */
  #foldGlue(box: Item): void {
    const all = box.members;
    const crossing = new Int32Array(all.length);
    box.members = [];
    for (let begin = 0, end = 0; begin < all.length; begin = end) {
      while (all[end]?.kind === "operator") ++end;
      const isGlue = end - begin >= LEAST_GLUE && end - begin < box.size / 4;
      end = Math.max(end, begin + 1);
      box.members.push(
        ...(isGlue ? [this.#newFold(all, crossing, begin, end)] : all.slice(begin, end)),
      );
    }
    for (const member of box.members) member.box = box === this.root ? undefined : box;
  }
}
