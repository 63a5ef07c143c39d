// Hosts the WebAssembly build of Perfetto's trace processor, as its web page would in a worker.
// Standard input and output are its stream of requests and its stream of replies.
//
//   node perfetto_engine.js FOLDER_WITH_ENGINE_BUNDLE
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const folder = process.argv[2];
const worker = {
  WorkerGlobalScope: class {},
  location: { href: "https://engine.invalid/" },
  // It loads the WebAssembly file this way.
  XMLHttpRequest: class {
    open(method, name) {
      this.response = fs.readFileSync(path.join(folder, name));
    }
    send() {}
  },
  console: new console.Console(process.stderr),
  TextDecoder,
  TypeError,
  Uint8Array,
  URL,
  WebAssembly,
  crypto,
  performance,
};
worker.self = worker;
vm.runInNewContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), worker);

const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
process.stdin.on("data", (data) => port.onmessage({ data }));
