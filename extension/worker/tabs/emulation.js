/** Gives a tab another screen or a slower network, for as long as the debugger is attached. */
import { ignore } from "../fault.js";
import { paint } from "../input/pointer.js";
import { needDebugger } from "./attached.js";
import { setConditions } from "./network.js";

/** @import { Protocol as Cdp } from "devtools-protocol" */

/**
 * @param {AttachedTab} tab
 * @param {Protocol.Emulate} request
 */
export async function emulate(tab, { screen, touch, network }) {
  await needDebugger(tab, "Emulation");
  if (network) {
    const sessions = [undefined, ...tab.frameSessions];
    await tab.bounded(Promise.all(sessions.map((id) => setConditions(tab, network, id))));
  }
  if (screen) {
    /** @type {Required<Pick<Cdp.Emulation.SetDeviceMetricsOverrideRequest, keyof typeof screen>>} */
    const metrics = screen;
    await tab.wake();
    await tab.bounded(tab.send("Emulation.setDeviceMetricsOverride", metrics));
    await tab.bounded(tab.send("Emulation.setTouchEmulationEnabled", { enabled: touch }));
    // A blank tab cannot be asked, and has nothing to lay out.
    await paint(tab).catch(ignore);
  }
}
