// Optimizes and deoptimizes a function, then runs WebAssembly and a worker thread.
const { Worker } = require("worker_threads");

const add = (a, b) => a + b;
let sum = 0;
for (let i = 0; i < 3000000; i++) sum = add(sum, 2 * i);
console.log(String(sum));
console.log(add("a", "b"));

// (func (export "f") (result i32) i32.const 42)
const bytes = Buffer.from("0061736d010000000105016000017f03020100070501016600000a06010400412a0b", "hex");
console.log(String(new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.f()));

new Worker("require('worker_threads').parentPort.postMessage(55)", { eval: true })
    .on("message", (value) => console.log("worker " + value));
