import assert from "node:assert/strict";
import { test } from "node:test";
import { MOST_UNFOLDED } from "./fold.ts";
import { boxesAround, drawn, leavesOf, Tree } from "./tree.ts";

const labels = (items) => items.map((item) => item.label);

function chain(length, inputsOf = (i) => (i > 0 ? [i - 1] : [])) {
  const order = [...Array(length).keys()];
  return new Tree({
    nodes: order.map((i) => [`n${i}`, "operator", "Add", -1, inputsOf(i), [[1]]]),
    order,
  });
}

test("weights belong to their node, inputs are drawn once, and a scope of one gives way", () => {
  const tree = new Tree({
    nodes: [
      ["Conv", "operator", "Conv", 6, [2, 3], [[1]]],
      ["Add", "operator", "Add", 5, [0, 4], [[1]]],
      ["x", "input", "Parameter", 6, [], [[1]]],
      ["w", "weight", "Parameter", 6, [], [[1]]],
      ["x", "input", "Parameter", 5, [], [[1]]],
      ["block", "scope", "name_scope", -1, [], []],
      ["conv1", "scope", "name_scope", 5, [], []],
    ],
    order: [0, 1],
  });
  assert.deepEqual(labels(tree.root.members), ["x", "block"]);
  assert.deepEqual(labels(tree.find("block").members), ["conv1/Conv", "Add"]);
  assert.equal(drawn(tree.find("block/conv1/w")).name, "block/conv1/Conv");
  assert.deepEqual(tree.edges.map(labels), [
    ["x", "conv1/Conv"],
    ["conv1/Conv", "Add"],
    ["x", "Add"],
  ]);
  assert.deepEqual(
    leavesOf(tree.find("block/conv1")).map((item) => item.id),
    [0, 2, 3],
  );
  assert.deepEqual(labels(tree.search("CONV block")), ["x", "conv1", "conv1/Conv", "w"]);
});

test("folding keeps every node in order, in boxes that are never long", () => {
  for (const length of [0, 1, MOST_UNFOLDED, MOST_UNFOLDED + 1, 1601, 3333, 100_000]) {
    const tree = chain(length);
    assert.deepEqual(
      leavesOf(tree.root).map((item) => item.id),
      [...Array(length).keys()],
    );
    for (const box of [tree.root, ...tree.items]) assert.ok(box.members.length <= MOST_UNFOLDED);
    for (const item of tree.items) {
      assert.ok((boxesAround(item).at(-1) ?? tree.root).members.includes(item));
      assert.equal(tree.find(item.name), item);
    }
  }
});

test("folds end where a residual connection does", () => {
  const tree = chain(370, (i) =>
    i === 0 ? [] : i % 10 === 9 && i > 9 ? [i - 1, i - 10] : [i - 1],
  );
  for (const fold of tree.root.members) assert.equal(fold.size % 10, 0);
});

test("a run of loose nodes beside a large scope is folded", () => {
  const order = [...Array(75).keys()];
  const nodes = order.map((i) => [`n${i}`, "operator", "Add", i < 15 ? -1 : 75, [], [[1]]]);
  const tree = new Tree({ nodes: [...nodes, ["encoder", "scope", "", -1, [], []]], order });
  assert.deepEqual(labels(tree.root.members), ["Nodes 1 to 15", "encoder"]);
  assert.deepEqual(labels(boxesAround(tree.find("n3"))), ["Nodes 1 to 15"]);
  assert.equal(tree.find("encoder").members.length, 60);
});
