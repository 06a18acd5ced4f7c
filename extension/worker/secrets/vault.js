/** The secrets seen in attached tabs. They are kept in memory only, and end with the browser. */
import { tokensIn } from "./addresses.js";
import { isDistinct, Masker } from "./masking.js";
import { CREDENTIAL_COOKIE, CREDENTIAL_HEADER, LONG_TOKEN, SHORTEST } from "./table.js";

/** @typedef {import("./masking.js").Secret} Secret */
/** @typedef {"page" | "tab" | "script" | "log"} Source What is being masked. */

const LONGEST = 8192;
/** Counted by tab and kind, so that no page can push out another's secrets. */
const MAX_OF_A_KIND = 150;
const MAX_SECRETS = 3000;
const MAX_DOCUMENTS = 200;
/** Logs and titles lag behind the keyboard. */
const FADING_MS = 5000;

/** @type {Secret[]} */
let secrets = [];
/** What fields held a moment ago. @type {Set<Secret>} */
const fading = new Set();
/** Goes up whenever something turns out to be no secret. */
let retractions = 0;
/** By document, the nodes that were sent masked. @type {Map<string, {nodes: Set<number>, retractions: number}>} */
const masked = new Map();
/** By document, what its fields hold now. @type {Map<string, {tab: number, fields: FieldSecret[]}>} */
const filled = new Map();

export const ready = chrome.storage.session.get("vault").then(({ vault = [] }) => {
  secrets = [.../** @type {Secret[]} */ (vault), ...secrets];
});

let saving = false;
async function save() {
  if (saving) return;
  saving = true;
  await ready;
  saving = false;
  await chrome.storage.session.set({ vault: secrets });
}

/** @param {(secret: Secret) => boolean} applies */
function drop(applies) {
  const dropped = secrets.filter(applies);
  if (dropped.length) {
    secrets = secrets.filter((secret) => !dropped.includes(secret));
    save();
  }
  return dropped;
}

/** @param {Secret} secret */
export function keep(secret) {
  const { value, tab, kind, name } = secret;
  if (value.length < (name ? 1 : SHORTEST) || value.length > LONGEST) return;
  const alike = secrets.filter((other) => other.tab === tab && other.kind === kind);
  if (alike.some((other) => other.value === value && other.name === name)) return;
  if (alike.length >= MAX_OF_A_KIND) drop((other) => other === alike[0]);
  secrets = [...secrets.slice(1 - MAX_SECRETS), secret];
  save();
}

/** A value that is still being typed replaces its own beginnings. @param {number} tab @param {string} document @param {FieldSecret[]} fields */
export function keepFields(tab, document, fields) {
  filled.delete(document);
  if (fields.length) filled.set(document, { tab, fields });
  if (filled.size > MAX_DOCUMENTS) filled.delete(filled.keys().next().value ?? "");
  for (const { value, name, isPublic, ...field } of fields) {
    const slot = `${document}:${field.slot}`;
    const outdated = drop(
      (old) =>
        old.slot === slot && (old.value === value ? !!isPublic : old.partial || value.startsWith(old.value)),
    );
    for (const old of outdated) {
      retractions++;
      if (old.value !== value) fading.add(old);
      setTimeout(() => fading.delete(old), FADING_MS);
    }
    const partial = secrets.some((old) => old.slot === slot && old.value.startsWith(value));
    if (!isPublic) keep({ value, name, kind: "typed", tab, slot, partial });
  }
}

/** @param {string} document */
export const heldInFields = (document) => filled.get(document)?.fields ?? [];

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * A cookie may just as well hold a language, a user's name or the id of the open project.
 * @param {number} tab @param {{name: string, value: string, httpOnly?: boolean}[]} cookies @param {string} address
 */
export function keepCookies(tab, cookies, address) {
  for (const { name, value, httpOnly } of cookies) {
    const plain = decoded(value).replace(/^"(.*)"$/, "$1");
    const isRandom = /^(?=.*\d)(?=.*[a-z])[\w.+/=|:~-]{16,}$/i.test(plain) && !address.includes(plain);
    const isCredential = (httpOnly || CREDENTIAL_COOKIE.test(name)) && plain.length >= 8 && isDistinct(plain);
    if ((isRandom || isCredential) && !/^(https?:|\/)|^[^@]+@[^@]+\.\w+$/.test(plain)) {
      for (const spelling of [value, plain]) keep({ value: spelling, kind: "token", tab });
    } else if (name) keep({ value, name, kind: "cookie", tab });
  }
}

/** A page may repeat the token that it was opened with. @param {number} tab @param {string} address */
export function keepTokens(tab, address) {
  for (const value of tokensIn(address))
    if (LONG_TOKEN.test(value)) keep({ value: decoded(value), kind: "token", tab });
}

/** @param {number} tab @param {Record<string, string>} headers A request's. */
export function keepHeaders(tab, headers) {
  for (const [name, value] of Object.entries(headers)) {
    if (!CREDENTIAL_HEADER.test(name)) continue;
    const token = value.replace(/^\w+ +/, "");
    if (token.length >= 6 && isDistinct(token)) keep({ value: token, kind: "token", tab });
    if (!/^basic (?:[a-z\d+/]{4})*[a-z\d+/]{2}[a-z\d+/=]{2}$/i.test(value)) continue;
    const [user, ...rest] = atob(token.replace(/=.*/, "")).split(":");
    if (rest.join(":") !== user) keep({ value: rest.join(":"), kind: "typed", tab });
  }
}

/** What could be an ordinary word elsewhere is masked only in its own tab. @param {Secret} secret */
const isGlobal = ({ kind, value, partial }) => kind === "typed" && !partial && isDistinct(value);

/**
 * @param {number | undefined} tab With none, those of every tab that cannot be taken for a word.
 * @param {Source} source
 */
export function secretsFor(tab, source) {
  // Here masking too much costs little.
  const thorough = source === "log" || source === "script";
  const applies = (/** @type {Secret} */ secret) =>
    (thorough || secret.kind !== "cookie" || CREDENTIAL_COOKIE.test(secret.name ?? "")) &&
    (secret.tab === tab || isGlobal(secret) || (tab === undefined && (thorough || secret.kind === "token")));
  return [...secrets, ...(source === "page" ? [] : fading)].filter(applies);
}

/** @param {number | undefined} tab @param {unknown} data @param {Source} [source] */
export const maskerFor = (tab, data, source = "page") =>
  new Masker(secretsFor(tab, source), JSON.stringify(data) ?? "", source === "log");

/** @param {number} opener @param {number} popup */
export function shareSecrets(opener, popup) {
  for (const secret of secrets) if (secret.tab === opener) keep({ ...secret, tab: popup, slot: undefined });
}

/** @param {number} tab */
export function forgetTab(tab) {
  drop((secret) => secret.tab === tab && !isGlobal(secret));
  for (const [document, known] of filled) if (known.tab === tab) filled.delete(document);
}

/** @param {string} document @param {number[]} nodes */
export function noteMasked(document, nodes) {
  if (!nodes.length) return;
  const known = masked.get(document) ?? { nodes: new Set(), retractions };
  for (const node of nodes) known.nodes.add(node);
  masked.set(document, known);
  if (masked.size > MAX_DOCUMENTS) masked.delete(masked.keys().next().value ?? "");
}

/** The nodes to send again, because what was masked in them may have been the start of a password only. @param {string} document */
export function takeDoubtful(document) {
  const known = masked.get(document);
  if (!known || known.retractions === retractions) return [];
  masked.delete(document);
  return [...known.nodes];
}
