// bundle-playground.js FOLDER FILE writes the playground as one file, from the simulator that FOLDER has.
import { buildSync } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const [folder, file] = process.argv.slice(2);
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const text = (name) => readFileSync(here(name), "utf8");
const bundle = (name) =>
  buildSync({ entryPoints: [here(name)], bundle: true, minify: true, target: "es2020", write: false })
    .outputFiles[0].text;

const parts = {
  styles: ["diagram.css", "page.css", "playground.css"].map(text).join(""),
  patterns: text("patterns.svg"),
  opening: JSON.stringify(text("../playground/opening.toml")).replaceAll("<", "\\u003c"),
  simulator: gzipSync(readFileSync(join(folder, "simulator.wasm"))).toString("base64"),
  worker: `${readFileSync(join(folder, "simulator.js"), "utf8")}\n${bundle("src/playground/worker.ts")}`,
  d3: text("node_modules/d3/dist/d3.min.js"),
  script: bundle("src/playground/main.ts"),
};
writeFileSync(
  file,
  text("playground.html").replace(/\{(\w+)\}/g, (_, name) => parts[name]),
);
