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
  webNavigation: { getAllFrames: async ({ tabId }) => TABS.filter(({ id }) => id === tabId) },
  declarativeNetRequest: { updateSessionRules: async ({ addRules }) => (rules = addRules) },
});
// The link's keep-alive, and a released request's wait, would keep this process running.
mock.timers.enable({ apis: ["setInterval", "setTimeout"] });
const writes = await import("../../extension/worker/interception/writes.js");
const { updateBlocking } = await import("../../extension/worker/interception/blocking.js");
const { AttachedTab, attachedTab } = await import("../../extension/worker/tabs/attached.js");

const tabs = { 1: new AttachedTab(1), 2: new AttachedTab(2) };
const want = (wanted) => writes.storeInterception({ hold: false, block: false, exempt: [], ...wanted });
const pause = (requestId, method, more, tab = 1) =>
  writes.requestPaused(tabs[tab], {
    requestId,
    resourceType: "Fetch",
    request: { method, url: "https://shop.example/pay", headers: {}, ...more },
  });
/** Returns what the bridge was told of it. */
async function park(requestId, more, tab = 1) {
  await pause(requestId, "POST", more, tab);
  await writes.requestPaused(tabs[tab], { requestId, responseErrorReason: "Failed", request: {} });
  assert.deepEqual(chromeWasTold.splice(0), [
    ["Fetch.continueRequest", requestId, "blob:https://shop.example/held"],
  ]);
  return bridgeWasTold.pop();
}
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
  const request = { headers, postDataEntries: [{ bytes: btoa("amt=") }, { bytes: btoa("12") }] };
  const { id, startedAt, ...held } = await park("a", request);
  assert.ok(startedAt <= Date.now() / 1000);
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
    escaped: false,
    redirected: false,
    parting: false,
    stranded: false,
    outlivedPage: false,
    fromPostedPage: false,
    override: "",
  });
  assert.deepEqual(chromeWasTold, []);

  const releasing = writes.releaseWrite(id, true);
  await new Promise(setImmediate);
  assert.deepEqual(chromeWasTold.splice(0), [["Fetch.fulfillRequest", "a"]]);
  const other = await park("b", { headers, postDataEntries: [{ bytes: btoa("amt=1250") }] });
  await pause("c", "POST", request);
  await releasing;
  await assert.rejects(writes.releaseWrite(id, true), { code: "changed" });
  assert.deepEqual(chromeWasTold.splice(0), [["Fetch.continueRequest", "c"]]);

  const repeat = await park("d", request);
  await Promise.all([other, repeat].map((write) => writes.releaseWrite(write.id, false)));
  chromeWasTold.length = 0;
});

test("a body that Chrome keeps back is not called complete", async () => {
  const { id, complete } = await park("a", { hasPostData: true });
  assert.equal(complete, false);
  await writes.releaseWrite(id, false);
  assert.deepEqual(chromeWasTold.splice(0), [["Fetch.failRequest", "a"]]);
});

test("a big file is left out of a body, and the fields after it are kept", async () => {
  const part = (disposition, value) =>
    `--b\r\nContent-Disposition: form-data; ${disposition}\r\n\r\n${value}\r\n`;
  const form = (file) =>
    `${part('name="f"; filename="a.bin"', file)}${part('name="to; filename=x"', "Jo")}--b--\r\n`;
  const { id, body, complete } = await park("a", {
    headers: { "Content-Type": "multipart/form-data; boundary=b" },
    postDataEntries: [{ bytes: btoa(form("x".repeat(9 << 20))) }],
  });
  assert.deepEqual([atob(body), complete], [form(""), false]);
  await writes.releaseWrite(id, false);
  chromeWasTold.length = 0;
});

test("a dropped write is failed and reported", async () => {
  const { id } = await park("a", {}, 1);
  await park("b", {}, 2);
  await writes.dropWrites(({ tabId }) => tabId === 1);
  assert.deepEqual([1, 2].map(writes.hasHeldWrite), [false, true]);
  assert.deepEqual(chromeWasTold.splice(0), [["Fetch.failRequest", "a"]]);
  assert.deepEqual(bridgeWasTold.splice(0), [{ event: "writeEnded", id, tabId: 1, lostDebugger: false }]);
});

test("only a write that the debugger left before it was parked has escaped", async (t) => {
  for (const message of ["Invalid InterceptionId.", "Debugger is not attached to the tab with id: 1."]) {
    t.mock.method(tabs[1], "send", () => Promise.reject(new Error(message)), { times: 1 });
    await pause("a", "POST");
  }
  const told = bridgeWasTold.splice(0).filter(({ event }) => event === "write");
  assert.deepEqual([told.map(({ escaped }) => escaped), writes.hasHeldWrite(1)], [[true], false]);
});

test("read-only blocks attached tabs, and never the person's", async () => {
  attachedTab(1);
  await want({ block: true });
  await updateBlocking();
  const [byTab, bySite, , inPopups] = rules.map(({ condition }) => condition);
  assert.deepEqual(byTab.tabIds, [1]);
  assert.deepEqual(byTab.excludedRequestMethods, ["get", "head", "options"]);
  assert.deepEqual([bySite.initiatorDomains, bySite.tabIds], [["shop.example"], [-1]]);
  assert.deepEqual([inPopups.initiatorDomains, inPopups.excludedTabIds], [["shop.example"], [-1, 2, 1]]);

  await want({ block: true, exempt: [1] });
  await updateBlocking();
  assert.deepEqual(rules, []);
});

test("a write that crosses a load is the last page's unless its referrer says otherwise", () => {
  const [from, url] = ["https://shop.example/cart", "https://shop.example/paid"];
  const crossed = (referer, kind, arrival = {}) =>
    writes.crossedLoad(
      { at: Date.now(), from, url, ...arrival },
      { headers: referer ? { referer } : {} },
      kind,
    );
  assert.deepEqual([crossed(from, "Fetch"), crossed(from, "Ping"), crossed("", "Ping")], [true, true, true]);
  assert.deepEqual([crossed(url, "Fetch"), crossed(url, "Ping")], [false, false]);
  assert.deepEqual(
    [crossed(url, "Fetch", { from: url }), crossed(url, "Ping", { from: url })],
    [false, true],
  );
  assert.equal(crossed(from, "Ping", { at: 0 }), false);
});

test("the mark of a release comes off a fragment, and off nothing else", async () => {
  const { marked, unmarked } = await import("../../extension/worker/interception/seal.js");
  for (const url of [
    "https://a.example/pay",
    "https://a.example/pay#top",
    "https://a.example/pa:~:tabwardeny",
  ])
    assert.equal(unmarked(marked(url)), url);
});
