/**
 * Writes that were held when the last worker died. They stay paused with no card, and Chrome would
 * send them as soon as the debugger left.
 */
import { ignore } from "./fault.js";
import { held, restored } from "./held.js";
import { wards } from "./wards.js";
import { dropInheritedWrites } from "./writes.js";

/** Chrome tells nobody when a released request has reached the network. */
const FAILING_MS = 700;

/** Some were never heard of, so cannot be dropped by id. All are let go while the tab is offline. @param {import("./held.js").HeldTab} tab */
async function flush(tab) {
  /** @param {Promise<unknown>} command A busy page delays the answer, but not the effect. */
  const carryOut = (command) => tab.bounded(command, FAILING_MS).catch(ignore);
  const unthrottled = { latency: 0, downloadThroughput: -1, uploadThroughput: -1 };
  /** @param {boolean} offline */
  const setOffline = (offline) =>
    carryOut(tab.send("Network.emulateNetworkConditions", { offline, ...unthrottled }));
  await setOffline(true);
  await carryOut(tab.send("Fetch.disable"));
  await carryOut(tab.intercept());
  await new Promise((resolve) => setTimeout(resolve, FAILING_MS));
  await setOffline(false);
}

export async function dropOrphans() {
  await Promise.all([restored, wards.ready, dropInheritedWrites()]);
  // A page that waits for a dialog could not take up the hold again in time.
  const tabs = [...held.values()].filter((tab) => !tab.dialog);
  if (wards.hold) await Promise.all(tabs.map(flush));
}
