/** The service worker. Chrome may end it at any time, so every listener is added as it starts. */
import { followBlocking } from "./blocking.js";
import { commands, setWards } from "./commands.js";
import { followDebugger } from "./debugger-events.js";
import { held, releaseAll, restored } from "./held.js";
import { notify, startLink } from "./link.js";
import { followNavigation } from "./navigation.js";
import { dropOrphans } from "./orphans.js";
import { screen } from "./secrets/redaction.js";
import { keepFields } from "./secrets/vault.js";
import { allTabs, followTabs } from "./tabs.js";
import { followToolLists, forgetToldTools } from "./tool-lists.js";
import { dropWrites } from "./writes.js";

/** Detaching loses an open dialog, so tabs are kept through a short loss of the link. */
const RELEASE_MS = 10_000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let releasing;

async function letGo() {
  await releaseAll();
  await setWards({ hold: false, block: false, exempt: [] });
}

function browserName() {
  /** @type {{brand: string, version: string}[]} */
  const brands = Reflect.get(navigator, "userAgentData").brands;
  const named = brands.filter(({ brand }) => !/^Not.*Brand$/.test(brand));
  const { brand, version } = named.find(({ brand }) => brand !== "Chromium") ?? named[0];
  return `${brand} ${version}`;
}

/** @param {string} session The bridge's. A new bridge inherits no tabs from the last. */
async function greet(session) {
  clearTimeout(releasing);
  forgetToldTools();
  await restored;
  const stored = await chrome.storage.session.get(["session", "run"]);
  if (stored.session !== session) await letGo();
  // Session storage ends with the browser, so `run` tells the bridge when tab ids start over.
  const run = stored.run ?? crypto.randomUUID();
  await chrome.storage.session.set({ session, run });
  const dialogs = [...held.values()]
    .filter((tab) => tab.dialog)
    .map((tab) => ({ tabId: tab.id, dialog: tab.dialog }));
  return {
    browser: browserName(),
    platform: (await chrome.runtime.getPlatformInfo()).os,
    run,
    dialogs,
    tabs: await allTabs(),
  };
}

/** @param {boolean} stopped */
function lost(stopped) {
  dropWrites(() => true);
  clearTimeout(releasing);
  releasing = setTimeout(letGo, stopped ? 0 : RELEASE_MS);
}

chrome.runtime.onMessage.addListener((message, { tab, documentId = "" }) => {
  const source = held.get(tab?.id ?? -1);
  if (source && message.secrets) keepFields(source.id, documentId, message.secrets);
  // During an action, input is the agent's own.
  if (!source || (message === "touched" && source.watch)) return;
  if (message === "stirred") source.stirred = true;
  if (message === "touched") source.touchedAt = Date.now();
  if (message === "touched" || message === "stirred") notify(message, { tabId: source.id });
});
followTabs();
followNavigation();
followToolLists();
followDebugger();
followBlocking();
// A new worker has no link yet, and must not keep its predecessor's tabs if none comes.
lost(false);
startLink({ ready: dropOrphans(), commands, greet, lost, screen });
