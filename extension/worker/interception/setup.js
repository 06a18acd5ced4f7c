/** Brings the attached tabs to the wanted interception: when a worker starts, and when the bridge asks. */
import { Fault, ignore } from "../fault.js";
import { attachedTabs, restored } from "../tabs/attached.js";
import { setConditions } from "../tabs/network.js";
import { updateBlocking } from "./blocking.js";
import { submitAllMessages, updateHooks } from "./messages.js";
import { reseal } from "./seal.js";
import { dropInheritedWrites, interception, isHolding, storeInterception } from "./writes.js";

/** Chrome tells nobody when a released request has reached the network. */
const FAILING_MS = 700;

/** Some were never heard of, so cannot be dropped by id. All are let go while the tab is offline. @param {AttachedTab} tab */
async function flush(tab) {
  /** @param {Promise<unknown>} command A busy page delays the answer, but not the effect. */
  const carryOut = (command) =>
    tab.bounded(command, FAILING_MS).catch((error) => {
      if (!(error instanceof Fault)) throw error;
    });
  const unthrottled = { latency: 0, downloadThroughput: -1, uploadThroughput: -1 };
  try {
    // If this fails they must stay paused.
    await carryOut(setConditions(tab, { offline: true, ...unthrottled }));
    await carryOut(tab.send("Fetch.disable"));
    await carryOut(tab.intercept());
    await new Promise((resolve) => setTimeout(resolve, FAILING_MS));
  } finally {
    await carryOut(setConditions(tab, { offline: false, ...unthrottled }));
  }
}

/**
 * A write that Chrome paused just as the last worker died was never parked, and would be sent as soon as
 * the debugger left.
 */
export async function dropOrphans() {
  await Promise.all([restored, interception.ready, dropInheritedWrites(), reseal()]);
  // A page that waits for a dialog could not take up the hold again in time.
  const tabs = [...attachedTabs.values()].filter((tab) => isHolding(tab.id) && !tab.dialog);
  await Promise.all(tabs.map((tab) => flush(tab).catch((error) => console.error(`Tab ${tab.id}:`, error))));
}

/** @param {Protocol.SetInterception} wanted */
export async function setInterception(wanted) {
  const hadWorkers = new Set([...attachedTabs.values()].filter((tab) => tab.needsWorkers));
  for (const tab of attachedTabs.values()) submitAllMessages(tab);
  await storeInterception(wanted);
  const renewing = [...attachedTabs.values()].map((tab) => tab.renewPatterns());
  // First, since a service worker is let go of below.
  await Promise.all([...attachedTabs.values()].map(updateHooks));
  const changed = [...attachedTabs.values()].filter((tab) => tab.needsWorkers !== hadWorkers.has(tab));
  const attaching = changed.flatMap((tab) =>
    [undefined, ...tab.frameSessions].map((session) =>
      tab.bounded(tab.attachChildren(session), 1000).catch(ignore),
    ),
  );
  const mending = changed
    .filter(({ id }) => isHolding(id))
    .map((tab) => tab.mendInterception().catch(ignore));
  await Promise.all([...attaching, ...renewing, ...mending, updateBlocking()]);
}
