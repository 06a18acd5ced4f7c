/** The JSON that a tab's page has fetched. Chrome keeps the bodies, and they are read only for a write. */
import { ignore } from "../fault.js";

/** What Chrome is asked to keep. */
export const BODY_BUFFERS = { maxTotalBufferSize: 24 << 20, maxResourceBufferSize: 8 << 20 };
const MAX_RESPONSES = 30;
/** A page that is busy does not answer, and its write must not wait for that. */
const READING_MS = 1500;

/** @typedef {Omit<Protocol.FetchedResponse, "body"> & {requestId: string, sessionId?: string}} Response */

/** @type {WeakMap<AttachedTab, Response[]>} */
const responses = new WeakMap();

/** @param {AttachedTab} tab @param {any} params Of Network.responseReceived. @param {string} method @param {string} [sessionId] */
export function noteResponse(tab, { requestId, type, response }, method, sessionId) {
  if (!/^(XHR|Fetch)$/.test(type) || response.status >= 300 || !/json|^text\/plain/.test(response.mimeType))
    return;
  const { url } = response;
  const all = responses.get(tab) ?? [];
  // A number that goes by the clock stays in order when this worker starts again.
  const number = Math.max(Date.now(), (all.at(-1)?.number ?? 0) + 1);
  // A page that polls must not push out the rest. The last but one may be a write's "before".
  const stale = all.filter((other) => other.url === url && other.method === method).slice(0, -1);
  const others = all.filter((other) => !stale.includes(other));
  const latest = { number, at: Date.now() / 1000, method, url, requestId, sessionId };
  responses.set(tab, withinLimit([...others, latest]));
}

/** A poll may also have a new query each time, so the path with the most gives up its oldest. @param {Response[]} all */
function withinLimit(all) {
  if (all.length <= MAX_RESPONSES) return all;
  const paths = all.map(({ url }) => url.split("?")[0]);
  const times = paths.map((path) => paths.filter((other) => other === path).length);
  const oldest = times.indexOf(Math.max(...times));
  return all.filter((_, position) => position !== oldest);
}

/** @param {AttachedTab} tab */
export const forgetResponses = (tab) => responses.delete(tab);

/** @param {AttachedTab} tab @param {Response} response @returns {Promise<Protocol.FetchedResponse[]>} */
async function read(tab, { requestId, sessionId, ...response }) {
  const reading = tab.send("Network.getResponseBody", { requestId }, sessionId);
  const found = await tab.bounded(reading, READING_MS).catch(ignore);
  if (!found) return [];
  const body = found.base64Encoded
    ? found.body
    : btoa(unescape(encodeURIComponent(found.body.toWellFormed())));
  return [{ ...response, body }];
}

/** @param {AttachedTab | undefined} tab @param {Protocol.FetchedData} request */
export async function fetchedData(tab, { after }) {
  if (!tab) return [];
  const wanted = (responses.get(tab) ?? []).filter(({ number }) => number > after);
  return (await Promise.all(wanted.map((response) => read(tab, response)))).flat();
}
