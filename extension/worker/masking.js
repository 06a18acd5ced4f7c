/** Finds secrets and card numbers in text. bridge/tabwarden/secrets/vault.py follows the same rules. */

/** @typedef {import("./vault.js").Secret} Secret */

export const MASK = "••••";
const WORD_START = String.raw`(?:(?<![\p{L}\p{N}]|\d[.,](?=\d))|(?<=%[\dA-Fa-f]{2}|\\[nrt]))`;
/** What is followed by "=" is a parameter's name. */
const WORD_END = String.raw`(?![\p{L}\p{N}=]|(?<=\d)[.,]\d)`;
const GAP = String.raw`(?:[ +\u00a0-]|%20)`;
const DIGIT_RUN = new RegExp(String.raw`\d{4}${GAP}?\d{4}`);
const CARD = new RegExp(
  String.raw`(?=[2-6])(?:(?<![a-z\d]|\d\.)|(?<=%[\da-f]{2}))` +
    String.raw`(?:\d{14,16}|\d{4}(?:${GAP}\d{4}){3}|\d{4}${GAP}\d{6}${GAP}\d{4,5})(?![a-z\d]|\.\d)`,
  "gi",
);
const ISSUED = /^(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12})$/;
const PASSWORD_PARAMETER = /([?&#](?:password|passwd|pwd|(?:access|id|refresh)_token)=)[^&#\s"]+/gi;
const SECRET_PARAMETER = /([?&#][\w.%-]*(?:pass|pwd?|token|secret|key|auth)[\w.%-]*=)[^&#\s"]+/gi;
const CREDENTIALS = /(\b(?:Bearer|Basic) (?=[\w.~+/=-]{12})|:\/\/[^/\s:@]+:(?=[^/\s@]+@))[^\s"',@}]+/g;
const ADDRESS = /^((?:[a-z][a-z\d+.-]*:)?\/\/(?:[^/?#@]*@)?[^/?#\s]*)?([^?#]*)(.*)$/is;

/** @param {string} value */
const isMixed = (value) => /\p{L}/u.test(value) && /[^\p{L}\s]/u.test(value);
/** Unlikely to be a word or a number that a page has for its own reasons. @param {string} value */
export const isDistinct = (value) => value.length >= (isMixed(value) ? 6 : /^\d+$/.test(value) ? 8 : 13);
/** Unlikely even as a part of one. @param {string} value */
const isUnmistakable = (value) => value.length >= (isMixed(value) ? 8 : 13);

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
  if (name)
    return [pattern(`${name}=${value}`, `(?<=${WORD_START}${literal(name)}=)${literal(value)}${WORD_END}`)];
  const patterns = [...spellings(value)].map((text) =>
    pattern(text, isUnmistakable(value) ? literal(text) : WORD_START + literal(text) + WORD_END),
  );
  // A copy that was cut short. All that follows is masked, or a guess could be extended letter by letter.
  const stem = kind === "typed" && isMixed(value) && /^(?=.{9})\p{L}*[^\p{L}\s]/u.exec(value);
  const start = stem && [...value].slice(0, Math.max(8, stem[0].length + 1)).join("");
  return start && isMixed(start) ? [...patterns, pattern(start, `${literal(start)}[^\\s"'&<>]*`)] : patterns;
}

/** @param {string} written */
function isCardNumber(written) {
  const digits = written.replace(/%20|\D/g, "");
  const doubled = [...digits].reverse().map((digit, place) => Number(digit) * (1 + (place % 2)));
  return ISSUED.test(digits) && doubled.reduce((sum, part) => sum + (part > 9 ? part - 9 : part)) % 10 === 0;
}

/** @param {string} text */
function cardNumbersIn(text) {
  const found = [];
  CARD.lastIndex = 0;
  for (let match = DIGIT_RUN.test(text) && CARD.exec(text); match; match = CARD.exec(text)) {
    if (isCardNumber(match[0])) found.push(match[0]);
    else CARD.lastIndex = match.index + 1;
  }
  return found;
}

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
    const { true: distinct = [], false: words = [] } = Object.groupBy(present, (one) => `${one.distinct}`);
    this.distinct = anyOf(distinct, "giu");
    this.words = anyOf(words, "gu");
    this.labelled = isLog ? [SECRET_PARAMETER, CREDENTIALS] : [PASSWORD_PARAMETER];
    /** Whether there is nothing to mask. */
    this.idle =
      !present.length &&
      !cardNumbersIn(json.replace(/\\[nrt]/g, "\n")).length &&
      this.labelled.every((pattern) => json.search(pattern) < 0);
  }

  /** For an id, a path or a keyword, which a password that is a plain word must leave alone. @param {string} text */
  name(text) {
    const masked = text.replace(this.distinct, MASK);
    return cardNumbersIn(masked).reduce((rest, number) => rest.replace(number, MASK), masked);
  }

  /** @param {string} text */
  text(text) {
    return /^https?:\/\/\S+$/.test(text) ? this.address(text) : this.#everything(text);
  }

  /** The gate goes by the site, so that is never masked. @param {string} url */
  address(url) {
    const [, site = "", path, rest] = ADDRESS.exec(url) ?? [];
    return site.replace(/(\/\/[^:@]*:)[^@]*@/, `$1${MASK}@`) + this.name(path) + this.#everything(rest);
  }

  /** The secrets in a text, as they are written there. @param {string} text */
  findAll(text) {
    return [...(text.match(this.distinct) ?? []), ...(text.match(this.words) ?? []), ...cardNumbersIn(text)];
  }

  /** @param {string} text */
  #everything(text) {
    const masked = this.name(text).replace(this.words, MASK);
    return this.labelled.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), masked);
  }
}
