// The real server, and a page of it in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";

const BIN = join(import.meta.dirname, "../../../bazel-bin");
const SLUICE = join(BIN, "tools/cli/sluice");

export const folder = mkdtempSync(join(tmpdir(), "sluice-page-"));
const browser = await chromium.launch({
  executablePath:
    process.env.CHROMIUM ?? execFileSync("bash", ["-c", "command -v chromium"]).toString().trim(),
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export function writeFile(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

export function writeModel(name, graph) {
  const input = `<ir_version: 8, opset_import: ["" : 17]> ${graph}`;
  const program = join(BIN, "graph_engine/testing/onnx_from_text");
  return writeFile(name, execFileSync(program, { input, maxBuffer: Number.POSITIVE_INFINITY }));
}

export function sluice(...words) {
  execFileSync(SLUICE, words, { cwd: folder, stdio: "pipe" });
}

/** Runs `sluice debug ...` until the test ends. */
export async function serve(t, ...words) {
  const server = spawn(SLUICE, ["debug", ...words], {
    cwd: folder,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = once(server, "exit");
  const stop = () => server.kill() && ended;
  t.after(stop);
  const addresses = { ended, stop };
  const last = words.includes("--grpc_port=0") ? "gRPC" : "HTTP";
  for await (const line of createInterface(server.stdout)) {
    const [name, address] = line.split(/ +/);
    addresses[name] = address;
    if (name === last) return addresses;
  }
  assert.fail(`sluice debug ${words.join(" ")} printed no address`);
}

/** Starts a program that runs until the test ends. */
export function start(t, ...words) {
  const program = spawn(SLUICE, words, { cwd: folder, stdio: "ignore" });
  t.after(() => program.kill());
}

/** The test fails if a script throws, or if a request goes to any other server. */
export async function visit(t, address) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(address).origin) faults.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const node = (page, name) => page.getByRole("treeitem", { name, exact: true });

/** Waits until the element's text matches. */
export const shows = (locator, text) => locator.filter({ hasText: text }).first().waitFor();

export const standsAt = (page, text) =>
  shows(page.getByLabel("State of the run"), new RegExp(`^Paused.*${text}`));

export const isSelected = (page, name) =>
  node(page, name).and(page.locator("[aria-selected=true]")).waitFor();

/** Waits until the grid has exactly these values. */
export const hasValues = (page, values) =>
  page.waitForFunction(
    (expected) =>
      `${[...document.querySelectorAll(".grid tbody td")].map((cell) => cell.textContent)}` ===
      expected,
    `${values}`,
  );
