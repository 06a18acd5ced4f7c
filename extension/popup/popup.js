/** Shows the link's state and what waits, and lets the person name the profile or cut the link. All goes through storage. */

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

const nameField = /** @type {HTMLInputElement} */ (part("profile"));

/** @param {Protocol.ShowCards} cards */
function drawCards({ total, headings }) {
  part("cards").hidden = !total;
  part("waiting").textContent = total === 1 ? "1 card waits" : `${total} cards wait`;
  const lines = total > headings.length ? [...headings, `and ${total - headings.length} more`] : headings;
  part("headings").replaceChildren(
    ...lines.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
  );
}

async function draw() {
  /** @type {{link?: {state: string, detail: string}, attached?: unknown[], cards?: Protocol.ShowCards}} */
  const {
    link = { state: "searching", detail: "its port" },
    attached = [],
    cards,
  } = await chrome.storage.session.get();
  /** @type {{stopped?: boolean, profile?: string, madeUpName?: string}} */
  const { stopped, profile = "", madeUpName = "" } = await chrome.storage.local.get();
  nameField.placeholder = madeUpName;
  nameField.defaultValue = profile;
  drawCards(cards ?? { total: 0, headings: [] });
  const state = stopped ? "stopped" : link.state;
  document.body.dataset.state = state;
  [part("state").textContent, part("advice").textContent] = WORDING[state](link.detail, attached.length);
  part("switch").textContent = stopped ? "Resume" : "Stop all agents";
}

part("switch").addEventListener("click", () => {
  chrome.storage.local.set({ stopped: document.body.dataset.state !== "stopped" });
});
nameField.addEventListener("change", () => chrome.storage.local.set({ profile: nameField.value.trim() }));
part("naming").addEventListener("submit", (event) => event.preventDefault());
chrome.runtime.sendMessage("popupOpened").catch(() => {});
chrome.storage.onChanged.addListener(draw);
draw();
