// Bundles the page, and writes its files as the rows of the table in files.cc.
//
//   node bundle.ts NODE_MODULES OUTPUT
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, extname, join, resolve } from "node:path";

const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

const [modules, output] = process.argv.slice(2).map((path) => resolve(path)) as [string, string];
const source = (name: string): string => join(import.meta.dirname, "src", name);
const esbuild: typeof import("esbuild") = createRequire(modules)("esbuild");

const { outputFiles } = await esbuild.build({
  entryPoints: [source("main.tsx"), source("style.css")],
  outdir: "page",
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  // Bazel's sandbox is made of links, which lead out of it.
  preserveSymlinks: true,
  nodePaths: [modules],
  jsx: "automatic",
  jsxImportSource: "preact",
});

function row(path: string, name: string, text: string): string {
  return `{"${path}", "${TYPES[extname(name)]}; charset=utf-8", R"sluice(${text})sluice"sv},\n`;
}

const copy = (path: string, file: string): string => row(path, file, readFileSync(file, "utf8"));
const rows = [
  copy("/", source("index.html")),
  copy("/icon.svg", source("icon.svg")),
  copy("/layout.js", join(modules, "elkjs/lib/elk-worker.min.js")),
  ...outputFiles.map(({ path, text }) => row(`/${basename(path)}`, path, text)),
];
writeFileSync(output, rows.join(""));
