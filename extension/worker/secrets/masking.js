/** Masks secrets and card numbers in text, and in each shape of data that leaves the browser. */
import { maskAddresses, mayHoldTokens, tokensIn } from "./addresses.js";
import { serialOf } from "./serials.js";
import * as table from "./table.js";

const { MASK } = table;

/**
 * @typedef {object} Secret
 * @property {string} value
 * @property {"typed" | "token" | "cookie"} kind A `cookie` is too ordinary to mask unless its name precedes it.
 * @property {number} tab Where it was seen.
 * @property {string} [name] A cookie's, or that of a field whose value is too short to mask without it.
 * @property {string} [slot] The field that held it.
 * @property {boolean} [partial] It is the start of something longer that its field held.
 */

const WORD_START = String.raw`(?:(?<![\p{L}\p{N}]|\d[.,](?=\d))|(?<=%[\dA-Fa-f]{2}|\\[nrt]))`;
/** What is followed by "=" is a parameter's name. */
const WORD_END = String.raw`(?![\p{L}\p{N}=]|(?<=\d)[.,]\d)`;
const CREDENTIALS = /(\b(?:Bearer|Basic) (?=[\w.~+/=-]{12}))[^\s"',@}]+/g;
const ADDRESS = /^((?:[a-z][a-z\d+.-]*:)?\/\/(?:[^/?#@]*@)?[^/?#\s]*)?([^?#]*)(.*)$/is;

/** @param {string} value */
const isMixed = (value) => /\p{L}/u.test(value) && /[^\p{L}\s]/u.test(value);
/** @param {string} value */
const composition = (value) => (isMixed(value) ? "mixed" : /^\d+$/.test(value) ? "digits" : "plain");
/** Unlikely to be a word or a number that a page has for its own reasons. @param {string} value */
export const isDistinct = (value) => value.length >= table.DISTINCT[composition(value)];
/** Unlikely even as a part of one. @param {string} value */
const isUnmistakable = (value) => value.length >= table.UNMISTAKABLE[composition(value)];

/** @param {string} text */
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
/** @param {string} text */
const inJson = (text) => JSON.stringify(text).slice(1, -1);

/** @param {string} value */
function spellings(value) {
  const whole = value.toWellFormed();
  return new Set([
    whole,
    whole.trim().replace(/\s+/g, " ") || whole,
    /^[\d -]{8,}$/.test(whole) ? whole.replace(/\D/g, "") || whole : whole,
    inJson(whole),
    encodeURI(whole),
    encodeURIComponent(whole),
    new URLSearchParams({ v: whole }).toString().slice(2),
    whole.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
  ]);
}

/** Whole, and as it reads at each place within a longer text, such as "user:password". @param {string} value */
function inBase64(value) {
  const bytes = String.fromCharCode(...new TextEncoder().encode(value));
  const within = [0, 1, 2].map((skip) => bytes.slice(skip, bytes.length - ((bytes.length - skip) % 3)));
  return [bytes, ...within].map((part) => btoa(part)).filter((text) => text.length >= 8);
}

/** @typedef {{needle: string, source: string, length: number, distinct: boolean}} Pattern */

/** @type {WeakMap<Secret, Pattern[]>} */
const compiled = new WeakMap();

/** @param {Secret} secret @returns {Pattern[]} */
function compile({ value, name, kind }) {
  const distinct = !name && isDistinct(value);
  /** @param {string} text @param {string} source */
  const pattern = (text, source) => ({
    needle: inJson(text).toLowerCase().replace(/"$/, ""),
    source,
    length: text.length,
    distinct,
  });
  if (name) {
    /** @param {string} before As in an address, or in a multipart body. */
    const after = (before) =>
      pattern(before + value, `(?<=${WORD_START}${literal(before)})${literal(value)}${WORD_END}`);
    return [after(`${name}=`), ...(kind === "typed" ? [after(`name="${name}"\r\n\r\n`)] : [])];
  }
  const patterns = [...spellings(value)].map((text) =>
    pattern(text, isUnmistakable(value) ? literal(text) : WORD_START + literal(text) + WORD_END),
  );
  if (kind === "typed" && distinct)
    patterns.push(...inBase64(value).map((text) => pattern(text, literal(text))));
  // A copy that was cut short. All that follows is masked, or a guess could be extended letter by letter.
  const stem = kind === "typed" && isMixed(value) && /^(?=.{9})\p{L}*[^\p{L}\s]/u.exec(value);
  const start = stem && [...value].slice(0, Math.max(8, stem[0].length + 1)).join("");
  return start && isMixed(start) ? [...patterns, pattern(start, `${literal(start)}[^\\s"'&<>]*`)] : patterns;
}

/** @param {string} written */
function isCardNumber(written) {
  const digits = written.replace(/%20|\D/g, "");
  const doubled = [...digits].reverse().map((digit, place) => Number(digit) * (1 + (place % 2)));
  return (
    table.ISSUED.test(digits) && doubled.reduce((sum, part) => sum + (part > 9 ? part - 9 : part)) % 10 === 0
  );
}

/** @param {string} text */
const cardNumbersIn = (text) =>
  table.DIGIT_RUN.test(text)
    ? [...text.matchAll(table.CARD)].map(([, written]) => written).filter(isCardNumber)
    : [];

/** @param {Pattern[]} patterns @param {string} flags */
function anyOf(patterns, flags) {
  const sources = patterns.toSorted((one, other) => other.length - one.length).map(({ source }) => source);
  return new RegExp([...new Set(sources)].join("|") || "(?!)", flags);
}

/** Masks the strings of one message. */
export class Masker {
  /**
   * @param {Secret[]} secrets
   * @param {string} json The whole message. Only what occurs in it is looked for, so most cost one quick scan.
   * @param {boolean} isLog In a log, whatever is labelled as a credential is masked too.
   */
  constructor(secrets, json, isLog = false) {
    // Adjacent runs of text are joined, as they are when read.
    const lower = secrets.length ? json.replaceAll('","', "").toLowerCase() : "";
    const present = secrets.flatMap((secret) => {
      if (!compiled.has(secret)) compiled.set(secret, compile(secret));
      return compiled.get(secret)?.filter(({ needle }) => lower.includes(needle)) ?? [];
    });
    const distinct = present.filter((pattern) => pattern.distinct);
    const words = present.filter((pattern) => !pattern.distinct);
    this.distinct = anyOf(distinct, "giu");
    this.words = anyOf(words, "gu");
    this.labelled = isLog ? [CREDENTIALS] : [];
    this.hasTokens = mayHoldTokens(json);
    /** Values too short to mask by themselves, by the names of the fields that held them. */
    this.named = secrets.filter(({ kind, name }) => name && kind === "typed");
    /** Whether there is nothing to mask. */
    this.idle =
      !present.length &&
      !this.hasTokens &&
      !cardNumbersIn(json).length &&
      this.labelled.every((pattern) => json.search(pattern) < 0);
  }

  /** For an id, a path or a keyword, which a password that is a plain word must leave alone. @param {string} text */
  name(text) {
    const masked = (this.hasTokens ? maskAddresses(text) : text).replace(this.distinct, MASK);
    return cardNumbersIn(masked).reduce((rest, number) => rest.replaceAll(number, MASK), masked);
  }

  /** @param {string} text */
  text(text) {
    return /^https?:\/\/\S+$/.test(text) ? this.address(text) : this.#everything(text);
  }

  /** The gate goes by the site, so that is never masked. @param {string} url */
  address(url) {
    const [, site = "", path, rest] = ADDRESS.exec(this.hasTokens ? maskAddresses(url, true) : url) ?? [];
    return site + this.name(path) + this.#everything(rest);
  }

  /** The secrets in a text, as they are written there. @param {string} text */
  findAll(text) {
    const known = [this.distinct, this.words].flatMap((pattern) => text.match(pattern) ?? []);
    return [...known, ...cardNumbersIn(text), ...tokensIn(text)];
  }

  /** A value that a request sends under a name. @param {string} name @param {string} text */
  field(name, text) {
    return this.named.some((secret) => secret.name === name && secret.value === text)
      ? MASK
      : this.text(text);
  }

  /** @param {string} text */
  #everything(text) {
    const masked = this.name(text).replace(this.words, MASK);
    return this.labelled.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), masked);
  }
}

/** @type {Set<SentField>} */
const ADDRESS_FIELDS = new Set(["url", "href", "action", "source", "origin"]);
/** @type {Set<SentField>} */
const KEYWORD_FIELDS = new Set([
  "id",
  "document",
  "parent",
  "code",
  "kind",
  "level",
  "type",
  "method",
  "resource",
  "delivery",
  "loading",
  "state",
  "states",
  "role",
  "fate",
]);
const ADDRESS_ATTRIBUTE = /^(url|href|src|action|formaction|source|origin)$/;
const KEYWORD_ATTRIBUTE =
  /^(id|class|name|for|type|role|method|rel|style|autocomplete|tabindex|(max|min)length|aria-(?!label$|desc\w+n$|value|placeh).*)$/;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|-?\d[\d.eE+-]*/g;
/** A code that is sent box by box. */
const LIST_OF_BOXES = /\[(?:\s*"?\w"?\s*,){3,9}\s*"?\w"?\s*\]/g;
const FORM_BODY = /^[\w.%*+[\]-]+=[\w.%*+=&~!'()[\]-]*$/;

/** @param {Masker} masker @param {string} name @param {string} value */
export function maskAttribute(masker, name, value) {
  if (ADDRESS_ATTRIBUTE.test(name)) return masker.address(value);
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

/**
 * For a message whose keys are the extension's own. Data with keys of a page's choosing goes under `value`.
 * @param {Masker} masker @param {any} value @param {SentField} key @returns {any}
 */
export function maskMessage(masker, value, key) {
  if (key === "value") return maskAll(masker, value);
  if (typeof value === "string") {
    if (ADDRESS_FIELDS.has(key)) return masker.address(value);
    return KEYWORD_FIELDS.has(key) ? masker.name(value) : masker.text(value);
  }
  if (Array.isArray(value)) return value.map((item) => maskMessage(masker, item, key));
  if (!value || typeof value !== "object" || key === "causes") return value;
  const fields = /** @type {[SentField, unknown][]} */ (Object.entries(value));
  const masked = Object.fromEntries(fields.map(([name, inner]) => [name, maskMessage(masker, inner, name)]));
  if (key !== "fields" || masked.value === value.value) return masked;
  return { ...masked, revision: serialOf(value.value) };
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
 * @param {Secret[]} secrets @param {string} elements The inventory's records, as JSON.
 * @returns {{elements: string, masked: number[]}} With the nodes in which something was masked.
 */
export function maskElements(secrets, elements) {
  const masker = new Masker(secrets, elements);
  if (masker.idle) return { elements, masked: [] };
  /** @type {number[]} */
  const masked = [];
  const records = JSON.parse(elements).map((/** @type {any[]} */ record) => {
    const [node, tag, role, name, flags, content, attrs, value] = record;
    const attributes = Object.entries(attrs).map(([key, text]) => [
      masker.name(key),
      maskAttribute(masker, key, text),
    ]);
    const texts = [maskContent(masker, content), Object.fromEntries(attributes), value && masker.text(value)];
    const json = JSON.stringify([node, tag, role, masker.text(name), flags, ...texts, ...record.slice(8)]);
    if (json.includes(MASK)) masked.push(node);
    return json;
  });
  return { elements: `[${records.join()}]`, masked };
}

/** Token by token, so that it stays JSON and its long numbers keep their digits. @param {Secret[]} secrets @param {string} json */
export function maskJson(secrets, json) {
  const masker = new Masker(secrets, JSON.stringify([json, JSON.parse(json)]));
  let key = "";
  const masked = json.replace(JSON_TOKEN, (token, string, colon = "") => {
    const text = string ? JSON.parse(string) : token;
    key = colon ? text : key;
    const shown = colon ? masker.name(text) : masker.field(key, text);
    return shown === text ? token : JSON.stringify(shown) + colon;
  });
  return masked.replace(LIST_OF_BOXES, (list) => {
    const code = list.replace(/\W/g, "");
    return secrets.some(({ value }) => value === code) ? list.replace(/"?\w"?/g, `"${MASK}"`) : list;
  });
}

/** Value by value, so that each is masked as it is in its form. @param {Secret[]} secrets @param {string} body */
function maskForm(secrets, body) {
  const pairs = [...new URLSearchParams(body)];
  const masker = new Masker(secrets, JSON.stringify(pairs));
  const masked = pairs.map(([name, value]) => [masker.name(name), masker.field(name, value)]);
  return masked.join() === pairs.join() ? body : new URLSearchParams(masked).toString();
}

/** @param {Secret[]} secrets @param {string} body A request's, in base64. */
export function maskBody(secrets, body) {
  const text = new TextDecoder().decode(Uint8Array.from(atob(body), (letter) => letter.charCodeAt(0)));
  let masked;
  try {
    masked = maskJson(secrets, text);
  } catch {
    masked = FORM_BODY.test(text)
      ? maskForm(secrets, text)
      : new Masker(secrets, JSON.stringify(text)).text(text);
  }
  if (masked === text) return body;
  return btoa(Array.from(new TextEncoder().encode(masked), (byte) => String.fromCharCode(byte)).join(""));
}
