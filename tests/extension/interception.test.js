/** Holding and blocking writes, judged by what Chrome and the bridge are told. */
import assert from "node:assert/strict";
import { mock, test } from "node:test";
import { fakeChrome, pair } from "./support.js";

const TABS = [
  { id: 1, url: "https://shop.example/cart" },
  { id: 2, url: "https://mail.example/" },
];
let rules;
const chromeWasTold = fakeChrome({
  tabs: { query: async () => TABS },
  declarativeNetRequest: { updateSessionRules: async ({ addRules }) => (rules = addRules) },
});
// The link's keep-alive would keep this process running.
mock.timers.enable({ apis: ["setInterval"] });
const writes = await import("../../extension/worker/interception/writes.js");
const { updateBlocking } = await import("../../extension/worker/interception/blocking.js");
const { attachedTab } = await import("../../extension/worker/tabs/attached.js");

const want = (wanted) => writes.storeInterception({ hold: false, block: false, exempt: [], ...wanted });
const pause = (requestId, method, more, tab = 1) =>
  writes.requestPaused(
    { id: tab },
    {
      requestId,
      resourceType: "Fetch",
      request: { method, url: "https://shop.example/pay", headers: {}, ...more },
    },
  );
let bridgeWasTold;

test("with no link to ask, a write that must be held is failed", async () => {
  await want({ hold: true });
  await pause("a", "POST");
  assert.deepEqual(chromeWasTold.splice(0), [["Fetch.failRequest", "a"]]);
  bridgeWasTold = (await pair()).sent;
});

test("reads pass, and so do writes while nothing is held", async () => {
  await pause("a", "GET");
  await want({ hold: false });
  await pause("b", "POST");
  assert.deepEqual(chromeWasTold.splice(0), [
    ["Fetch.continueRequest", "a"],
    ["Fetch.continueRequest", "b"],
  ]);
  assert.deepEqual(bridgeWasTold, []);
});

test("a held write waits for the bridge, and is sent once", async () => {
  await want({ hold: true });
  const headers = { "Content-Type": "text/plain", Authorization: "Bearer x" };
  await pause("a", "POST", { headers, postDataEntries: [{ bytes: btoa("amt=") }, { bytes: btoa("12") }] });
  const [{ id, ...held }] = bridgeWasTold.splice(0);
  assert.deepEqual(held, {
    event: "write",
    tabId: 1,
    method: "POST",
    url: "https://shop.example/pay",
    resource: "Fetch",
    contentType: "text/plain",
    authorized: true,
    body: btoa("amt=12"),
    complete: true,
  });
  assert.deepEqual(chromeWasTold, []);

  await writes.releaseWrite(id, true);
  await assert.rejects(writes.releaseWrite(id, true), { code: "changed" });
  assert.deepEqual(chromeWasTold.splice(0), [["Fetch.continueRequest", "a"]]);
});

test("a body that Chrome keeps back is not called complete", async () => {
  await pause("a", "POST", { hasPostData: true });
  const [{ id, complete }] = bridgeWasTold.splice(0);
  assert.equal(complete, false);
  await writes.releaseWrite(id, false);
  assert.deepEqual(chromeWasTold.splice(0), [["Fetch.failRequest", "a"]]);
});

test("a dropped write is failed, and one that escaped is only reported", async () => {
  await pause("a", "POST", {}, 1);
  await pause("b", "POST", {}, 2);
  bridgeWasTold.length = 0;
  await writes.dropWrites(({ tabId }) => tabId === 1);
  assert.deepEqual([1, 2].map(writes.hasHeldWrite), [false, true]);
  await writes.dropWrites(() => true, "escaped");
  assert.deepEqual(chromeWasTold.splice(0), [["Fetch.failRequest", "a"]]);
  assert.deepEqual(
    bridgeWasTold.splice(0).map(({ tabId, fate }) => [tabId, fate]),
    [
      [1, "blocked"],
      [2, "escaped"],
    ],
  );
});

test("read-only blocks attached tabs, and never the person's", async () => {
  attachedTab(1);
  await want({ block: true });
  await updateBlocking();
  const [byTab, bySite] = rules.map(({ condition }) => condition);
  assert.deepEqual(byTab.tabIds, [1]);
  assert.deepEqual(byTab.excludedRequestMethods, ["get", "head", "options"]);
  assert.deepEqual([bySite.initiatorDomains, bySite.excludedTabIds], [["shop.example"], [2]]);

  await want({ block: true, exempt: [1] });
  await updateBlocking();
  assert.deepEqual(rules, []);
});
