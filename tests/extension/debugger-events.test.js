/** What the worker keeps of the debugger's reports. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { fakeChrome } from "./support.js";

let report;
fakeChrome({
  debugger: {
    onEvent: { addListener: (listener) => (report = listener) },
    onDetach: { addListener() {} },
  },
});
const { contextsOf } = await import("../../extension/worker/pages/contexts.js");
const { attachedTab } = await import("../../extension/worker/tabs/attached.js");
const { followDebugger } = await import("../../extension/worker/tabs/debugger-events.js");
followDebugger();

test("a frame's contexts go with its session, and the tab's own stay", async () => {
  const tab = attachedTab(1);
  const created = (uniqueId, sessionId) =>
    report({ tabId: 1, sessionId }, "Runtime.executionContextCreated", { context: { id: 1, uniqueId } });
  const known = () => contextsOf(tab).map(({ uniqueId }) => uniqueId);
  await created("top");
  await created("advert", "frame");
  assert.deepEqual(known(), ["top", "advert"]);
  await report({ tabId: 1 }, "Target.detachedFromTarget", { sessionId: "frame" });
  assert.deepEqual(known(), ["top"]);
});
