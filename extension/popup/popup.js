/** Shows the link's state, and lets the person cut it. The worker follows both through storage. */

/** @type {Record<string, (detail: string, tabs: number) => [string, string]>} */
const WORDING = {
  connected: (address, tabs) => [
    "Connected",
    `The bridge at ${address} holds ${tabs} ${tabs === 1 ? "tab" : "tabs"}.`,
  ],
  searching: (address) => [
    "Looking for the bridge",
    `Nothing answers at ${address}. Run tabwarden in a terminal.`,
  ],
  unpaired: () => [
    "Not paired",
    "Run tabwarden setup, and load the folder that it names instead of this one.",
  ],
  rejected: (reason) => ["Not connected", reason],
  stopped: () => ["Stopped", "No agent can see or touch this browser until you resume."],
};

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

async function draw() {
  /** @type {{link?: {state: string, detail: string}, attached?: unknown[]}} */
  const { link = { state: "searching", detail: "its port" }, attached = [] } =
    await chrome.storage.session.get();
  const { stopped } = await chrome.storage.local.get("stopped");
  const state = stopped ? "stopped" : link.state;
  document.body.dataset.state = state;
  [part("state").textContent, part("advice").textContent] = WORDING[state](link.detail, attached.length);
  part("switch").textContent = stopped ? "Resume" : "Stop all agents";
}

part("switch").addEventListener("click", () => {
  chrome.storage.local.set({ stopped: document.body.dataset.state !== "stopped" });
});
chrome.storage.onChanged.addListener(draw);
draw();
