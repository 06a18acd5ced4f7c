/** Masks secrets in each shape of data that leaves the browser, and leaves its structure alone. */
import { MASK, Masker } from "./masking.js";
import { secretsFor } from "./vault.js";

const ADDRESS_KEY = /^(url|href|src|action|formaction|source|origin)$/;
const KEYWORD_KEY =
  /^(id|document|parent|code|kind|level|type|method|resource|delivery|loading|state|states|role|fate|causes)$/;
const KEYWORD_ATTRIBUTE =
  /^(id|class|name|for|type|role|method|rel|style|autocomplete|tabindex|(max|min)length|aria-(?!label$|desc\w+n$|value|placeh).*)$/;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|-?\d[\d.eE+-]*/g;

/** Numbers the form values that were masked, so that an approval still notices when one changes. @type {Map<string, number>} */
const serials = new Map();

/** @typedef {import("./vault.js").Source} Source */

/** @param {number | undefined} tab @param {unknown} data @param {Source} [source] */
export const maskerFor = (tab, data, source = "page") =>
  new Masker(secretsFor(tab, source), JSON.stringify(data) ?? "", source === "log");

/** @param {Masker} masker @param {string} name @param {string} value */
export function maskAttribute(masker, name, value) {
  if (ADDRESS_KEY.test(name)) return masker.address(value);
  return KEYWORD_ATTRIBUTE.test(name) ? masker.name(value) : masker.text(value);
}

/** For data whose shape the page chose. @param {Masker} masker @param {unknown} value @returns {any} */
function maskAll(masker, value) {
  if (typeof value === "string") return masker.text(value);
  if (typeof value === "number") return masker.text(`${value}`) === `${value}` ? value : MASK;
  if (Array.isArray(value)) return value.map((item) => maskAll(masker, item));
  if (!value || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map((entry) => maskAll(masker, entry)));
}

/** @param {Masker} masker @param {any} value @param {string} key @returns {any} */
function maskMessage(masker, value, key) {
  if (key === "value") return maskAll(masker, value);
  if (typeof value === "string") {
    if (ADDRESS_KEY.test(key)) return masker.address(value);
    return KEYWORD_KEY.test(key) ? masker.name(value) : masker.text(value);
  }
  if (Array.isArray(value)) return value.map((item) => maskMessage(masker, item, key));
  if (!value || typeof value !== "object" || key === "causes") return value;
  const masked = Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [name, maskMessage(masker, inner, name)]),
  );
  if (key !== "fields" || masked.value === value.value) return masked;
  if (!serials.has(value.value)) serials.set(value.value, serials.size + 1);
  return { ...masked, revision: serials.get(value.value) };
}

/** @template T @param {number | undefined} tab @param {T} message @param {Source} [source] @returns {T} */
export function scrub(tab, message, source) {
  const masker = maskerFor(tab, message, source);
  return masker.idle ? message : maskMessage(masker, message, "");
}

/** A framework may split one sentence into several runs of text. @param {Masker} masker @param {(string | number)[]} content */
function maskContent(masker, content) {
  /** @type {(string | number)[]} */
  const joined = [];
  for (const part of content) {
    const continues = typeof part === "string" && typeof joined.at(-1) === "string";
    joined.push(continues ? `${joined.pop()}${part}` : part);
  }
  const mask = (/** @type {string | number} */ part) => (typeof part === "string" ? masker.text(part) : part);
  const apart = content.map(mask);
  const together = joined.map(mask);
  return together.join("") === content.join("") ? apart : together;
}

/**
 * @param {number} tab @param {string} elements The inventory's records, as JSON.
 * @returns {{elements: string, masked: number[]}} With the nodes in which something was masked.
 */
export function scrubElements(tab, elements) {
  const masker = new Masker(secretsFor(tab, "page"), elements);
  if (masker.idle) return { elements, masked: [] };
  /** @type {number[]} */
  const masked = [];
  const records = JSON.parse(elements).map((/** @type {any[]} */ record) => {
    const [node, tag, role, name, flags, content, attrs, value] = record;
    const attributes = Object.entries(attrs).map(([key, text]) => [key, maskAttribute(masker, key, text)]);
    const texts = [maskContent(masker, content), Object.fromEntries(attributes), value && masker.text(value)];
    const json = JSON.stringify([node, tag, role, masker.text(name), flags, ...texts, ...record.slice(8)]);
    if (json.includes(MASK)) masked.push(node);
    return json;
  });
  return { elements: `[${records.join()}]`, masked };
}

/** Token by token, so that it stays JSON and its long numbers keep their digits. @param {number} tab @param {string} json */
function scrubJson(tab, json) {
  const masker = maskerFor(tab, [json, JSON.parse(json)]);
  return json.replace(JSON_TOKEN, (token, string, colon = "") => {
    const text = string ? JSON.parse(string) : token;
    const masked = colon ? masker.name(text) : masker.text(text);
    return masked === text ? token : JSON.stringify(masked) + colon;
  });
}

/** @param {number} tab @param {string} body A request's, in base64. */
export function scrubBody(tab, body) {
  const text = new TextDecoder().decode(Uint8Array.from(atob(body), (letter) => letter.charCodeAt(0)));
  let masked;
  try {
    masked = scrubJson(tab, text);
  } catch {
    masked = maskerFor(tab, text).text(text);
  }
  if (masked === text) return body;
  return btoa(Array.from(new TextEncoder().encode(masked), (byte) => String.fromCharCode(byte)).join(""));
}
