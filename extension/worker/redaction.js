/** Masks passwords and cookie values in what does not come through the inventory. */
import { ignore } from "./fault.js";
import { askAll } from "./pages.js";

/** @typedef {import("./held.js").HeldTab} HeldTab */

export const MASK = "••••";
/** Shorter values occur by chance, so they are masked only where they stand alone. */
const DISTINCT_PASSWORD = 4;
const DISTINCT_COOKIE = 8;

/** @param {string} text */
const literal = (text) => text.replace(/[^\w\s]/g, (mark) => (mark.charCodeAt(0) < 128 ? `\\${mark}` : mark));

/** @param {string} value */
const spellings = (value) => [
  value,
  JSON.stringify(value).slice(1, -1),
  encodeURIComponent(value.toWellFormed()),
  new URLSearchParams({ v: value }).toString().slice(2),
];

/** Patterns for the passwords in a tab's fields. @param {HeldTab} tab */
export async function passwordPatterns(tab) {
  /** @type {string[]} */
  const values = (await askAll(tab, "secretValues", () => ({}))).flatMap(({ result }) => result);
  return values
    .filter(Boolean)
    .flatMap(spellings)
    .map((value) => (value.length < DISTINCT_PASSWORD ? `(?<!\\w)${literal(value)}(?!\\w)` : literal(value)));
}

/** Patterns for its passwords and for its cookies' values. @param {HeldTab} tab @param {string} [sessionId] */
export async function secretPatterns(tab, sessionId) {
  const jar = await tab.bounded(tab.send("Network.getCookies", {}, sessionId).catch(ignore));
  /** @type {{name: string, value: string}[]} */
  const cookies = jar?.cookies ?? [];
  const patterns = cookies
    .filter(({ value }) => value)
    .map(
      ({ name, value }) => (value.length < DISTINCT_COOKIE ? `(?<=${literal(name)}=)` : "") + literal(value),
    );
  return [...(await passwordPatterns(tab)), ...patterns];
}

/** @param {unknown} json @param {string[]} patterns @returns {any} */
export function redacted(json, patterns) {
  if (!patterns.length) return json;
  const pattern = new RegExp(patterns.toSorted((one, other) => other.length - one.length).join("|"), "gi");
  /** @param {unknown} value @returns {unknown} */
  const mask = (value) => {
    if (typeof value === "string") return value.replace(pattern, MASK);
    if (typeof value === "number") return String(value).search(pattern) < 0 ? value : MASK;
    if (Array.isArray(value)) return value.map(mask);
    if (!value || typeof value !== "object") return value;
    return Object.fromEntries(Object.entries(value).map((entry) => entry.map(mask)));
  };
  return mask(json);
}

/** @param {HeldTab} tab @param {{texts: string[]}} request */
export const redact = async (tab, { texts }) => redacted(texts, await secretPatterns(tab));
