/** Keeps a CSS selector from guessing, letter by letter, what is masked in an attribute. */
import { Fault } from "../fault.js";
import { ask } from "../pages/content-scripts.js";
import { maskAddresses } from "./addresses.js";
import { maskAttribute } from "./masking.js";
import { maskerFor } from "./vault.js";

/** An attribute shorter than this could be found by trying whole values. */
const GUESSABLE = 20;
const ATTRIBUTE_TEST = /\[([^[=]*?)([~|^$*]?)=/g;
const PLAIN_TEST = /\[\s*([\w-]+)\s*([\^$*]?)=\s*(?:"([^"\\\n]*)"|'([^'\\\n]*)'|([\w-]+))\s*(i)?\s*\]/g;

/** @type {Record<string, (value: string, wanted: string) => boolean>} */
const OPERATORS = {
  "": (value, wanted) => value === wanted,
  "^": (value, wanted) => value.startsWith(wanted),
  $: (value, wanted) => value.endsWith(wanted),
  "*": (value, wanted) => value.includes(wanted),
};

/** Makes each test see the masked values. @param {string} selector @param {string[][]} hidden Each a name, a value and its masked form. */
function seeingMasked(selector, hidden) {
  return selector.replace(PLAIN_TEST, (test, name, operator, double, single, bare, anyCase) => {
    const fold = (/** @type {string} */ text) => (anyCase ? text.toLowerCase() : text);
    const wanted = fold(double ?? single ?? bare);
    const own = hidden.filter(([other]) => other === name.toLowerCase());
    const exact = (/** @type {string[]} */ [, value]) =>
      `[${name}="${value.replace(/["\\\n\r\f]/g, (letter) => `\\${letter.charCodeAt(0).toString(16)} `)}"]`;
    const ruledOut = own.filter(([, value]) => operator || value.length < GUESSABLE).map(exact);
    const passing = own
      .filter(([, , shown]) => wanted && OPERATORS[operator](fold(shown), wanted))
      .map(exact);
    return `:is(${[ruledOut.length ? `${test}:not(${ruledOut})` : test, ...passing]})`;
  });
}

/**
 * Links with tokens are too common to refuse a selector for, so it is rewritten for those. A refusal
 * depends on the page alone, never on the guess.
 * @param {AttachedTab} tab @param {string} document @param {string} selector
 */
export async function withoutProbing(tab, document, selector) {
  // Escapes and comments can spell any name and any operator.
  const isObscure = /\/\*|\[[^\]=]*\\/.test(selector) && selector.includes("=");
  const tests = [...selector.matchAll(ATTRIBUTE_TEST)].map(([, name, operator]) => ({
    name: name.replace(/^.*\|/s, "").trim().toLowerCase(),
    isPartial: !!operator,
  }));
  if (!tests.length && !isObscure) return selector;
  const names = isObscure ? null : tests.map(({ name }) => name);
  const attributes = await ask(tab, document, "attributeValues", { names });
  const masker = maskerFor(tab.id, attributes);
  const isPlain = !isObscure && !/[=\\]/.test(selector.replace(PLAIN_TEST, ""));
  const hidden = [];
  for (const [name, value] of masker.idle ? [] : attributes) {
    const shown = maskAttribute(masker, name, value);
    if (shown === value) continue;
    const isPartial = isObscure || tests.some((test) => test.name === name && test.isPartial);
    if (isPlain && shown === maskAddresses(value, true)) hidden.push([name, value, shown]);
    else if (isPartial || value.length < GUESSABLE) {
      const advice = "Use a ref, or `find` with `attr`.";
      throw new Fault("invalid", `An attribute that this selector tests holds a secret here. ${advice}`);
    }
  }
  return hidden.length ? seeingMasked(selector, hidden) : selector;
}
