/** Slows a tab's network down, or takes it away. */
import { messageOf } from "../fault.js";

/** @import { Protocol as Cdp } from "devtools-protocol" */

/** @param {AttachedTab} tab @param {Protocol.NetworkConditions} conditions @param {string} [sessionId] */
export async function setConditions(tab, conditions, sessionId) {
  /** @type {Cdp.Network.OverrideNetworkStateRequest} */
  const state = conditions;
  const rule = { ...conditions, urlPattern: "" };
  /** @type {Cdp.Network.EmulateNetworkConditionsByRuleRequest} */
  const rules = { offline: conditions.offline, matchedNetworkConditions: [rule] };
  try {
    await Promise.all([
      tab.send("Network.emulateNetworkConditionsByRule", rules, sessionId),
      tab.send("Network.overrideNetworkState", state, sessionId),
    ]);
  } catch (error) {
    // The oldest Chrome that the manifest allows has only the command that these two replace.
    if (!/wasn't found/.test(messageOf(error))) throw error;
    await tab.send("Network.emulateNetworkConditions", state, sessionId);
  }
}
