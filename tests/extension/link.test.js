/** How the worker answers the bridge, and how it words what a page logs. */
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { mock, test } from "node:test";
import { Fault } from "../../extension/worker/fault.js";
import { proof } from "../../extension/worker/link/socket.js";
import { fakeChrome, pair } from "./support.js";

fakeChrome();
// The link's keep-alive would keep this process running.
mock.timers.enable({ apis: ["setInterval"] });
const { showValue } = await import("../../extension/worker/tabs/traffic.js");
const { sent, receive } = await pair({
  echo: ({ word }) => word,
  refuse: () => Promise.reject(new Fault("stale", "It has gone.")),
  crash: () => JSON.parse("{"),
});

async function answerTo(op, args) {
  await receive(JSON.stringify({ id: 5, op, args }));
  return sent.pop();
}

test("a proof covers the speaker, the port and both nonces", async () => {
  const expected = createHmac("sha256", "secret").update("bridge:9:a:b").digest("base64");
  assert.equal(await proof({ port: 9, secret: "secret" }, "bridge", ["a", "b"]), expected);
});

test("no result is null, and half of a surrogate pair is replaced", async () => {
  assert.deepEqual(await answerTo("echo", {}), { id: 5, result: null });
  assert.deepEqual(await answerTo("echo", { word: "a\ud83d" }), { id: 5, result: "a\ufffd" });
});

test("a fault keeps its code, and any other failure is an error", async () => {
  assert.deepEqual(await answerTo("refuse"), { id: 5, fault: { code: "stale", message: "It has gone." } });
  for (const op of ["crash", "unheardOf", "constructor"])
    assert.equal((await answerTo(op)).fault.code, "error");
});

test("a request with no id is dropped", async () => {
  await receive(JSON.stringify({ op: "echo", args: { word: "hello" } }));
  assert.deepEqual(sent, []);
});

test("a logged value reads as it would in the console", () => {
  const preview = {
    properties: [
      { name: "0", value: "1" },
      { name: "1", value: "two" },
    ],
  };
  assert.equal(showValue({ type: "string", value: "plain" }), "plain");
  assert.equal(showValue({ type: "undefined" }), "undefined");
  assert.equal(showValue({ type: "object", subtype: "array", preview }), "[1, two]");
  assert.equal(showValue({ type: "object", preview }), "{0: 1, 1: two}");
  assert.equal(showValue({ subtype: "error", description: "Error: no", preview }), "Error: no");
});
