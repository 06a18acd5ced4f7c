/** Resume is never lost to an attempt to connect that began while the link was stopped. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { fakeChrome } from "./support.js";

test("a resume during an attempt makes another", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  fakeChrome();
  const { connect, startLink } = await import("../../extension/worker/link/socket.js");
  const asked = [];
  globalThis.fetch = async (address) => asked.push(address);
  await chrome.storage.local.set({ stopped: true });
  const { set } = chrome.storage.session;
  chrome.storage.session.set = async (items) => {
    if (items.link.state === "stopped") chrome.storage.local.set({ stopped: false }).then(connect);
    await set(items);
  };
  startLink({ ready: Promise.resolve() });
  await new Promise(setImmediate);
  assert.deepEqual(asked, ["pairing.json"]);
});
