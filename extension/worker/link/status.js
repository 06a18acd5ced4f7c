/** What the person sees of the link: the toolbar's badge, and what the popup draws itself from. */

/** @typedef {"connected" | "searching" | "unpaired" | "rejected" | "stopped"} LinkState */

const NO_CARDS = { total: 0, headings: [] };
/** @type {Partial<Record<LinkState, string>>} */
const WORDS = { connected: "on", stopped: "off" };

/** @type {{state: LinkState, detail: string}} */
let link = { state: "searching", detail: "" };
/** @type {Protocol.ShowCards} */
let cards = NO_CARDS;

async function draw() {
  await Promise.all([
    chrome.storage.session.set({ link, cards }),
    chrome.action.setBadgeText({ text: cards.total ? String(cards.total) : (WORDS[link.state] ?? "") }),
    chrome.action.setBadgeBackgroundColor({ color: cards.total ? "#f0a000" : "#57606a" }),
  ]);
}

/** @param {LinkState} state @param {string} detail */
export function publish(state, detail = "") {
  link = { state, detail };
  if (state !== "connected") cards = NO_CARDS;
  return draw();
}

/** @param {Protocol.ShowCards} waiting */
export function showCards(waiting) {
  cards = waiting;
  return draw();
}
