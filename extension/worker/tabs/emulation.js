/** Gives a tab another screen or a slower network, for as long as the debugger is attached. */
import { ignore } from "../fault.js";
import { paint } from "../input/pointer.js";
import { needDebugger } from "./attached.js";

/**
 * @param {import("./attached.js").AttachedTab} tab
 * @param {{screen?: Record<string, unknown>, touch?: boolean, network?: Record<string, unknown>}} request
 */
export async function emulate(tab, { screen, touch, network }) {
  await needDebugger(tab, "Emulation");
  if (network) {
    const sessions = [undefined, ...tab.frameSessions];
    await tab.bounded(
      Promise.all(sessions.map((id) => tab.send("Network.emulateNetworkConditions", network, id))),
    );
  }
  if (screen) {
    await tab.wake();
    await tab.bounded(tab.send("Emulation.setDeviceMetricsOverride", screen));
    await tab.bounded(tab.send("Emulation.setTouchEmulationEnabled", { enabled: touch }));
    // A blank tab cannot be asked, and has nothing to lay out.
    await paint(tab).catch(ignore);
  }
}
