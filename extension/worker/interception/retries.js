/**
 * Writes that waited on a card and were not sent. A service worker's offline queue tries them again, also
 * when its site has no tab left in which they could be held.
 */

/** Chrome's background sync has given up by then. */
const RETRYING_MS = 3_600_000;
const MAX_UNSENT = 20;

/** By address, the host of the page that sent it. @type {Map<string, {host: string, at: number}>} */
const unsent = new Map();

export const unsentRestored = chrome.storage.session.get("unsent").then((stored) => {
  for (const [address, write] of /** @type {[string, any][]} */ (stored.unsent ?? []))
    unsent.set(address, write);
});

const remember = () => chrome.storage.session.set({ unsent: [...unsent] });

/** @param {{url: string}} request */
const addressOf = ({ url }) => url.split(/[?#]/)[0];

/** @param {{url: string, headers: Record<string, string>}} request */
export function noteUnsent(request) {
  const host = URL.parse(new Headers(request.headers).get("origin") ?? "")?.hostname;
  if (!host) return;
  unsent.set(addressOf(request), { host, at: Date.now() });
  if (unsent.size > MAX_UNSENT) unsent.delete(unsent.keys().next().value ?? "");
  remember();
}

/** @param {{url: string}} request */
export const noteSent = (request) => unsent.delete(addressOf(request)) && remember();

export const hasUnsent = () => unsent.size > 0;

/** The retries that nothing could hold, as conditions of rules. @param {Set<string>} open The hosts that have a tab. */
export function unattendedRetries(open) {
  for (const [address, { at }] of unsent) if (Date.now() > at + RETRYING_MS) unsent.delete(address);
  return [...unsent]
    .filter(([, { host }]) => !open.has(host))
    .map(([address, { host }]) => ({ urlFilter: `|${address}`, initiatorDomains: [host] }));
}
