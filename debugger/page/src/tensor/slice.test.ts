import assert from "node:assert/strict";
import { test } from "node:test";
import { aimAt, sliceProblem } from "./slice.ts";

test("an element's table lies on the last two axes that are longer than one", () => {
  assert.deepEqual(aimAt([2, 3, 4], 23), { axes: ["1", ":", ":"], row: 2, column: 3 });
  assert.deepEqual(aimAt([2, 3, 1, 1], 4), { axes: [":", ":", "0", "0"], row: 1, column: 1 });
  assert.deepEqual(aimAt([1, 5], 4), { axes: ["0", ":"], row: 0, column: 4 });
  assert.deepEqual(aimAt([], 0), { axes: [], row: 0, column: 0 });
});

test("a slice that the server would refuse is explained", () => {
  assert.equal(sliceProblem(["-2", "::-1", "1:9:2"], [2, 3, 4]), "");
  assert.match(sliceProblem(["2"], [2]), /no index 2/);
  assert.match(sliceProblem(["::0"], [2]), /expected an index/);
  assert.match(sliceProblem([":", ":", ":"], [2, 3, 4]), /At most two/);
});
