/**
 * Masked values all read the same, so the bridge tells them apart by serial numbers. A number is drawn at
 * random for each value that a card may show, and says nothing about it.
 */

const MAX_SERIALS = 2000;
/** A string that is never closed matches too, or every quote in it would start the search again. */
const JSON_TOKEN = /("(?:[^"\\]|\\.)*"?)(\s*:)?|-?\d[\d.eE+-]*/g;
const PART = /; name="([^"\r\n]*)"[^\r\n]*(?:\r\n[^\r\n]+)*\r\n\r\n/;

/** @typedef {[name: string, value: string]} Pair */
/** @typedef {Pick<Protocol.WriteHeld, "url" | "body" | "messages">} Carrier */

/** The latest last. @type {Map<string, number>} */
const serials = new Map();

/** A script may trim a value, or send a number without its groups. @param {string} value */
const plain = (value) =>
  /^[\d -]{8,}$/.test(value) ? value.replace(/\D/g, "") : value.replaceAll("\r\n", "\n").trim();

/** @param {string} value */
export function serialOf(value) {
  const key = plain(value);
  const serial = serials.get(key) ?? crypto.getRandomValues(new Uint32Array(1))[0] + 1;
  serials.delete(key);
  serials.set(key, serial);
  if (serials.size > MAX_SERIALS) serials.delete(serials.keys().next().value ?? "");
  return serial;
}

/** The parts of its path have no names. @param {string} address @returns {Pair[]} */
function pairsInAddress(address) {
  const [, path, query, fragment] = /^([^?#]*)\??([^#]*)#?(.*)$/s.exec(address) ?? [];
  const parts = path.split("/").map((part) => /** @type {Pair} */ (["", part]));
  return [...parts, ...new URLSearchParams(query), ...new URLSearchParams(fragment)];
}

/** Token by token, since a message may have more before its JSON. @param {string} text */
function pairsInJson(text) {
  /** @type {Pair[]} */
  const pairs = [];
  let name = "";
  try {
    for (const [token, string, colon] of text.matchAll(JSON_TOKEN)) {
      const value = string ? JSON.parse(string) : token;
      if (colon) name = value;
      else pairs.push([name, value]);
    }
  } catch {
    return [];
  }
  return pairs;
}

/** @param {string} text @returns {Pair[]} */
function pairsInBody(text) {
  if (text.startsWith("--")) {
    return text.split(`\r\n${text.slice(0, text.indexOf("\r\n"))}`).flatMap((part) => {
      const head = PART.exec(part.slice(0, 2000));
      return head ? [[head[1], part.slice(head.index + head[0].length)]] : [];
    });
  }
  if (/^\d*\s*[[{]/.test(text)) return pairsInJson(text);
  if (!text.endsWith("\r\n")) return [...new URLSearchParams(text)];
  return text.split("\r\n").map((line) => [line.split("=", 1)[0], line.slice(line.indexOf("=") + 1)]);
}

/** A field may hold JSON of its own. @param {Pair[]} pairs */
const unpacked = (pairs) =>
  pairs.flatMap((pair) => {
    const inner = /^[[{]/.test(pair[1]) && !serials.has(plain(pair[1])) ? pairsInJson(pair[1]) : [];
    return inner.length ? inner : [pair];
  });

/** @param {Pair[]} pairs @param {Pair[]} shown The same, once masked. */
function withMasking(pairs, shown) {
  const legible = new Set(shown.map((pair) => JSON.stringify(pair)));
  return pairs.map((pair) => ({
    name: pair[0],
    value: pair[1],
    isMasked: !legible.has(JSON.stringify(pair)),
  }));
}

/**
 * For a card: what is masked in the addresses and the fields that a target would send.
 * @param {{href?: string | null, form?: Protocol.Submission | null}} target
 * @param {FieldSecret[]} secrets Those that its document's fields hold.
 * @param {import("./masking.js").Masker} masker
 * @returns {Protocol.MaskedValue[]}
 */
export function numberTarget({ href, form }, secrets, masker) {
  const inAddresses = [href ?? "", form?.action ?? ""]
    .flatMap((url) => withMasking(pairsInAddress(url), pairsInAddress(masker.address(url))))
    .filter(({ isMasked }) => isMasked);
  const inFields = [
    ...(form?.fields ?? []).filter(({ value }) => masker.text(value) !== value),
    ...secrets.map(({ name, sentAs, value }) => ({ name: sentAs ?? name ?? "", value })),
  ];
  return [
    ...inAddresses.map(({ name, value }) => ({ name, serial: serialOf(value), inAddress: true })),
    ...inFields.map(({ name, value }) => ({ name, serial: serialOf(value) })),
  ];
}

/** @param {string} body In base64. */
const decoded = (body) => new TextDecoder().decode(Uint8Array.from(atob(body), (byte) => byte.charCodeAt(0)));

/** @param {Carrier} write */
function pairsInWrite({ url, body = "", messages = [] }) {
  const bodies = [body, ...messages.map(({ data }) => data)];
  return [...pairsInAddress(url), ...unpacked(bodies.map(decoded).flatMap(pairsInBody))];
}

/**
 * Those of a write's values that are masked, or that a card has had masked.
 * @param {Carrier} write @param {Carrier} shown The same, once masked.
 * @returns {Protocol.MaskedValue[]}
 */
export function numberWrite(write, shown) {
  if (!serials.size) return [];
  return withMasking(pairsInWrite(write), pairsInWrite(shown)).flatMap(({ name, value, isMasked }) => {
    const serial = (value && serials.get(plain(value))) || 0;
    return serial || isMasked ? { name, serial, isLegible: !isMasked } : [];
  });
}
