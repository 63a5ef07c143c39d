import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { test } from "node:test";
import {
  button,
  folder,
  hasValues,
  isSelected,
  node,
  serve,
  shows,
  sluice,
  standsAt,
  start,
  visit,
  writeFile,
  writeModel,
} from "./harness.ts";

// In batches of two, the second has a root of a negative number.
const ROWS = ["--data", writeFile("rows.csv", "x\n6\n11\n18\n1\n3\n"), "--batch_size=2"];
const rootModel = (name, shift) =>
  writeModel(
    name,
    `g (float[N,1] x) => (float[N,1] y) <float shift = {${shift}}> {
    ["/block/Sub"] a = Sub(x, shift)  ["/block/Sqrt"] b = Sqrt(a)
    ["/head/Neg"] c = Neg(b)  ["/head/Abs"] y = Abs(c) }`,
  );
const MODEL = rootModel("root.onnx", 2);
const SERVE = ["serve", "--port=0"];

async function live(t, fields = "") {
  const server = await serve(t, ...SERVE, MODEL, ...ROWS);
  const page = await visit(t, `${server.HTTP}/#run=0${fields}`);
  await node(page, "block/Sqrt").waitFor();
  return { server, page };
}

async function watchForNan(page) {
  await page.keyboard.press("w");
  await button(page, "Create").click();
  await button(page, "Delete watchpoint 1").waitFor();
}

test("a watchpoint stops at a planted NaN, lands on its node, and opens its tensor", async (t) => {
  const server = await serve(t, ...SERVE, MODEL, ...ROWS);
  const page = await visit(t, server.HTTP);
  await page.getByRole("link", { name: MODEL }).click();
  await node(page, "block/Sqrt").waitFor();
  await watchForNan(page);
  await page.getByRole("button", { name: "Continue" }).click();
  await standsAt(page, "step 2");
  await isSelected(page, "block/Sqrt");
  assert.deepEqual(await page.locator(".hits .name").allTextContents(), [
    "block/Sqrt",
    "head/Neg",
    "head/Abs",
  ]);

  await button(page, "Open the tensor that hit at block/Sqrt").click();
  await hasValues(page, [4, "NaN"]);
  assert.equal(await page.locator(".grid .target").textContent(), "NaN");
  assert.equal(await page.locator(".ring.nan").count(), 1);
  assert.match(await page.locator(".statistics").textContent(), /Maximum4.*NaN1/);

  const downloaded = page.waitForEvent("download");
  await button(page, "Download .npy").click();
  const bytes = readFileSync(await (await downloaded).path());
  assert.match(bytes.toString("latin1"), /^\x93NUMPY.*'shape': \(2, 1/s);
  assert.deepEqual(
    [bytes.readFloatLE(bytes.length - 8), bytes.readFloatLE(bytes.length - 4)],
    [4, Number.NaN],
  );

  const shared = await visit(t, page.url());
  await hasValues(shared, [4, "NaN"]);
  await shared.getByLabel("Compare with").selectOption("previous");
  await hasValues(shared, [2, "NaN"]);
  await shared.getByLabel("Show").selectOption("that");
  await hasValues(shared, [2, 3]);
  await shared.getByLabel("Axis 0").fill("7");
  await shows(shared.getByRole("alert"), "has no index 7");
  await shared.getByLabel("Axis 0").fill("::-1");
  await hasValues(shared, [3, 2]);
});

test("the keys step by node, to a node and by batch, up to the end of the data", async (t) => {
  const { page, server } = await live(t);
  await page.keyboard.press("n");
  await standsAt(page, "step 1.*block/Sub");
  await isSelected(page, "block/Sub");
  await node(page, "head/Neg").click();
  await shows(page.getByLabel("Selected node"), "Its node has not run yet");
  await page.keyboard.press("t");
  await standsAt(page, "step 1.*head/Neg");
  await shows(page.getByLabel("Selected node"), "-3 to -2");
  await page.keyboard.press("s");
  await standsAt(page, "step 1$");
  await page.getByLabel("Colour by").selectOption("time");
  await shows(page.locator(".node .figure"), /\d [µm]s/);
  await page.getByRole("button", { name: "Continue" }).click();
  await shows(page.locator(".banner"), "There is no further step");
  await standsAt(page, "step 3");

  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Terminate").click();
  await shows(page.getByRole("heading"), "The run has ended");
  assert.deepEqual(await server.ended, [0, null]);
});

test("a watchpoint takes a threshold and a scope, and its nodes can be changed", async (t) => {
  const { page } = await live(t, "&node=head");
  await page.keyboard.press("w");
  await page.getByLabel("Condition").selectOption("tensor_too_large");
  await page.getByLabel("Test").selectOption("max_gt");
  await page.getByRole("spinbutton").fill("2.5");
  await page.getByRole("form").getByLabel("Nodes").selectOption("selected");
  await button(page, "Create").click();
  await button(page, "Nodes of watchpoint 1").click();
  await shows(page.locator(".card"), "It watches 2 nodes");
  await page.keyboard.press("s");
  await isSelected(page, "head/Abs");
  assert.deepEqual(await page.locator(".hits .name").allTextContents(), ["head/Abs"]);

  await node(page, "block/Sqrt").click();
  await isSelected(page, "block/Sqrt");
  await button(page, "Watch").click();
  await shows(page.locator(".card"), "It watches 3 nodes");
  await page.getByRole("button", { name: "Recheck" }).click();
  await shows(page.locator(".hits"), /^block\/Sqrt.*head\/Abs/);
});

test("a comparison opens at the first node to diverge, with both runs' tensors", async (t) => {
  const server = await serve(
    t,
    "diff",
    rootModel("a.onnx", 2),
    rootModel("b.onnx", -3),
    "--data",
    writeFile("one.csv", "x\n6\n"),
    "--serve",
    "--port=0",
  );
  const page = await visit(t, `${server.HTTP}/#run=0`);
  await isSelected(page, "block/Sub");
  await shows(node(page, "block/Sub"), "1.3e+0");
  await shows(node(page, "head/Abs"), "5.0e-1");
  await button(page, "Open tensor block/Sub").click();
  await hasValues(page, [9]);
  await page.getByLabel("Compare with").selectOption({ label: "A: a.onnx" });
  await hasValues(page, [5]);
  await server.stop();
  assert.deepEqual(await server.ended, [3, null]);
});

test("dumps are listed, stepped through and compared", async (t) => {
  sluice("run", MODEL, ...ROWS, "--dump=dumps/monday");
  sluice("run", rootModel("zero.onnx", 0), ...ROWS, "--dump=dumps/week/tuesday");
  cpSync(`${folder}/dumps/week/tuesday/rank_0`, `${folder}/dumps/monday/rank_1`, {
    recursive: true,
  });
  const server = await serve(t, ...SERVE, "--grpc_port=0", "--dump_root=dumps");
  const page = await visit(t, server.HTTP);
  await page.getByRole("link", { name: "week/tuesday" }).click();
  await node(page, "block/Sub").waitFor();
  await page.goto(`${server.HTTP}/#dump=monday&node=block/Sub&slot=0`);
  await shows(page.getByRole("heading"), "monday");
  await page.getByLabel("State of the run").getByRole("spinbutton").fill("2");
  await page.keyboard.press("Enter");
  await hasValues(page, [16, -1]);
  await page.getByLabel("Compare with").selectOption({ label: "week/tuesday" });
  await hasValues(page, [-2, -2]);
  await page.getByLabel("Rank").selectOption("1");
  await hasValues(page, [18, 1]);
  await page.goto(`${server.HTTP}/#dump=friday`);
  await shows(page.getByRole("alert"), /no such file inside the dump root/);

  const diff = await serve(t, "diff", "dumps/monday", "dumps/week/tuesday", "--serve", "--port=0");
  await isSelected(await visit(t, `${diff.HTTP}/#run=0`), "block/Sub");
});

test("a remote program appears when it connects", async (t) => {
  const server = await serve(t, ...SERVE, "--grpc_port=0");
  const page = await visit(t, `${server.HTTP}/#run=0`);
  await shows(page.getByRole("heading"), "Waiting for a program");
  start(t, "run", MODEL, ...ROWS, `--debugger=${server.gRPC}`);
  await node(page, "block/Sqrt").waitFor();
  await watchForNan(page);
  await page.keyboard.press("c");
  await button(page, "Open the tensor that hit at block/Sqrt").click();
  await hasValues(page, [4, "NaN"]);
});

test("the page says when the server has gone, and comes back with it", async (t) => {
  const { page, server } = await live(t);
  await server.stop();
  await shows(page.getByRole("alert"), "Disconnected");
  assert.ok(await page.getByRole("button", { name: "Continue" }).isDisabled());
  await serve(t, "serve", `--port=${new URL(server.HTTP).port}`, MODEL, ...ROWS);
  await standsAt(page, "before the first step");
});

test("it asks for the server's token, and keeps the theme that was chosen", async (t) => {
  const server = await serve(
    t,
    ...SERVE,
    MODEL,
    ...ROWS,
    "--token_file",
    writeFile("token", "sesame\n"),
  );
  const page = await visit(t, `${server.HTTP}/#run=0`);
  await button(page, "Use the dark theme").click();
  for (const token of ["wrong", "sesame"]) {
    await page.getByLabel("Token").fill(token);
    await Promise.all([page.waitForEvent("load"), button(page, "Open").click()]);
  }
  await node(page, "block/Sqrt").waitFor();
  await button(page, "Use the light theme").waitFor();
  assert.equal(
    await page.evaluate(() => getComputedStyle(document.body).backgroundColor),
    "rgb(15, 19, 25)",
  );
});

test("names from a model stay text", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const name = "a&amp;b=#c %41 'é'";
  const model = writeModel(
    markup,
    `g (float[N,1] x) => (float[N,1] y) {
    ["${name}"] a = Neg(x)  ["__proto__"] y = Abs(a) }`,
  );
  const server = await serve(t, ...SERVE, model, ...ROWS);
  const page = await visit(t, `${server.HTTP}/#run=0`);
  await node(page, name).click();
  await page.reload();
  await isSelected(page, name);
  assert.equal(await page.getByRole("heading", { level: 1 }).textContent(), markup);
  assert.equal(await page.locator("img").count(), 1);
});

test("of 100,000 nodes, only those of open scopes are drawn", async (t) => {
  const size = 100_000;
  const nodes = Array.from(
    { length: size },
    (_, i) => `["n${i}"] v${i + 1} = ${i % 2 ? "Neg" : "Abs"}(v${i})`,
  );
  const model = writeModel(
    "long.onnx",
    `g (float[N,1] v0) => (float[N,1] v${size}) { ${nodes.join("\n")} }`,
  );
  const server = await serve(t, ...SERVE, model, ...ROWS, "--bind=v0=x");
  const page = await visit(t, `${server.HTTP}/#run=0`);
  await node(page, "v0").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.insertText("n76543");
  await shows(page.getByRole("listbox"), "1 of 1");
  await page.keyboard.press("Enter");
  await isSelected(page, "n76543");
  assert.ok((await page.getByRole("treeitem").count()) < 250);
  await node(page, "n76544").click();
  await button(page, "Close all").click();
  await node(page, "n76544").waitFor({ state: "detached" });
});

test("a live run is not compared with a dump at another step", async (t) => {
  sluice("run", MODEL, ...ROWS, "--dump=saved/run");
  const server = await serve(t, ...SERVE, MODEL, ...ROWS, "--dump_root=saved");
  const page = await visit(t, `${server.HTTP}/#dump=run&node=block/Sub&slot=0`);
  await standsAt(page, "of 3");
  await page.keyboard.press("s");
  await hasValues(page, [4, 9]);
  await page.getByLabel("Compare with").selectOption({ label: MODEL });
  await shows(page.getByRole("alert"), "The other run stands at step 0, and this one at step 1");
});
