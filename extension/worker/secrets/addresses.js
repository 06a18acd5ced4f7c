/**
 * Masks the tokens in addresses. bridge/tabwarden/secrets/addresses.py does the very same.
 * It goes by the text alone, so that one address is always masked alike, by either side.
 */
import * as table from "./table.js";

const { MASK } = table;
const WHOLE_ADDRESS = /^https?:\/\/[^\s"<>]+$/;
const MAX_NAMES = 1000;

/** @type {Map<string, RegExp | undefined>} */
const rules = new Map();

/** What a parameter's value must be like to count as a token. @param {string} name */
function ruleFor(name) {
  if (rules.has(name)) return rules.get(name);
  const words = name
    .replace(/%5[bd]/gi, " ")
    .replace(table.WORD_GAP, " ")
    .trim();
  const rule = table.TOKEN_RULES.find(([names]) => names.test(words))?.[1];
  if (rules.size >= MAX_NAMES) rules.clear();
  rules.set(name, rule);
  return rule;
}

/** Where each value that is a token starts and ends. @param {string} text @param {boolean} isWhole */
function* parameters(text, isWhole) {
  let done = 0;
  for (const { 0: head, 1: separator, 2: escapes, 3: name, index } of text.matchAll(table.PARAMETER)) {
    const rule = index >= done && ruleFor(name);
    if (!rule) continue;
    const place = separator === ";" ? "path" : isWhole ? "whole" : "prose";
    const ends = Reflect.get(table.VALUE_ENDS, escapes === undefined ? place : escapes.length / 2 + 1);
    const start = index + head.length;
    ends.lastIndex = start;
    let end = ends.exec(text)?.index ?? text.length;
    while (!isWhole && end > start && table.PUNCTUATION.includes(text[end - 1])) end--;
    if (text.startsWith(MASK, start) || text.startsWith("{{", start)) continue;
    if (!rule.test(text.slice(start, end).replace(table.ESCAPE, "-"))) continue;
    done = end;
    yield [start, end];
  }
}

/** @param {string} text One address, or a text that holds any number. @param {boolean} isWhole */
export function maskAddresses(text, isWhole = WHOLE_ADDRESS.test(text)) {
  if (!/[=/%]/.test(text)) return text;
  let [masked, done] = ["", 0];
  for (const [start, end] of parameters(text, isWhole)) {
    masked += text.slice(done, start) + MASK;
    done = end;
  }
  return table.UNNAMED_TOKENS.reduce(
    (rest, pattern) => rest.replace(pattern, `$1${MASK}`),
    masked + text.slice(done),
  );
}

/** A quick test of a whole message, which errs towards yes. @param {string} json */
export function mayHoldTokens(json) {
  for (const [, , , name] of json.matchAll(table.PARAMETER)) if (ruleFor(name)) return true;
  return table.UNNAMED_TOKENS.some((pattern) => json.search(pattern) >= 0);
}

/** As they are written there. @param {string} text */
export const tokensIn = (text) =>
  [...parameters(text, WHOLE_ADDRESS.test(text))].map(([start, end]) => text.slice(start, end));
