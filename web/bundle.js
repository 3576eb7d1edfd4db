// Bundles the page into a C++ file that defines `http::assets()`: node bundle.js OUTPUT.cpp OUTPUT.d
import { readFileSync, writeFileSync } from "node:fs";
import { basename, extname, resolve } from "node:path";
import { build } from "esbuild";

const [output, dependencyFile] = process.argv.slice(2);
const inFolder = (path) => resolve(import.meta.dirname, path);
const mediaTypes = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
  ".woff2": "font/woff2",
};

const { outputFiles, metafile } = await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: [
    { in: "src/main.ts", out: "console" },
    { in: "styles/main.css", out: "console" },
  ],
  assetNames: "[name]",
  loader: { ".woff2": "file" },
  outdir: "/",
  format: "esm",
  bundle: true,
  minify: true,
  metafile: true,
  write: false,
});

const inputs = Object.keys(metafile.inputs);
const packages = new Set(inputs.flatMap((path) => path.match(/node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const licences = [...packages]
  .sort()
  .map((path) => `${basename(path)}\n\n${readFileSync(inFolder(`${path}/LICENSE`))}`);
const copied = ["index.html", "icon.svg"];
const files = [
  ...outputFiles.map((file) => [basename(file.path), file.contents]),
  ...copied.map((name) => [name, readFileSync(inFolder(name))]),
  ["licences.txt", Buffer.from(licences.join("\n\n"))],
];

const literal = (bytes) => `"${Array.from(bytes, (byte) => `\\${byte.toString(8)}`).join("")}"sv`;
const entries = files.map(([name, bytes]) => `{"/${name}", "${mediaTypes[extname(name)]}", ${literal(bytes)}}`);
writeFileSync(
  output,
  `#include "agents/gui/http/assets.hpp"
std::span<const aques::http::Asset> aques::http::assets() {
  using namespace std::literals;
  static constexpr Asset all[] = {${entries.join(",\n")}};
  return all;
}
`,
);
const sources = [...inputs, ...copied].map((path) => inFolder(path).replaceAll(" ", "\\ "));
writeFileSync(dependencyFile, `${output}: ${sources.join(" ")}\n`);
