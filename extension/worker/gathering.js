/** Asks a tab for its secrets, and for the places where a picture or a selector would give one away. */
import { Fault, ignore } from "./fault.js";
import { ask, askAll, framesOf } from "./pages.js";
import { maskAttribute, maskerFor } from "./scrubbing.js";
import { keep, keepCookies, keepFields } from "./vault.js";

/** @typedef {import("./held.js").HeldTab} HeldTab */

/** A stuck page must not hold up its own log for long. */
const GATHER_MS = 2000;
/** An attribute shorter than this could be found by trying whole values. */
const GUESSABLE = 20;
const ATTRIBUTE_TEST = /\[([^[=]*?)([~|^$*]?)=/g;

/** @param {HeldTab} tab @param {string[]} addresses Its frames', the top one first. */
export async function gatherCookies(tab, addresses) {
  const urls = addresses.filter((url) => url.startsWith("http"));
  if (!tab.attached || !urls.length) return;
  const jar = await tab.bounded(tab.send("Network.getCookies", { urls }), GATHER_MS).catch(ignore);
  keepCookies(tab.id, jar?.cookies ?? [], urls[0].split(/[?#]/)[0]);
}

/** Brings the vault up to date, as far as the page answers. @param {HeldTab} tab */
export async function gather(tab) {
  const frames = ((await framesOf(tab).catch(ignore)) ?? []).filter(({ url }) => url !== "about:blank");
  const fields = frames.map(async ({ documentId }) =>
    keepFields(tab.id, documentId, await ask(tab, documentId, "secrets", {}, GATHER_MS)),
  );
  const addresses = frames.map(({ url }) => url);
  await Promise.allSettled([...fields, gatherCookies(tab, addresses)]);
}

/**
 * Marks a field as secret before anything is typed into it, and answers with its document's true origin.
 * @param {HeldTab} tab @param {{target: {document: string, node: number}, typed: string, stored: string[]}} request
 */
export async function expectSecret(tab, { target, typed, stored }) {
  const { slot, origin } = await ask(tab, target.document, "markSecret", target);
  if (typed) keepFields(tab.id, target.document, [{ slot, value: typed }]);
  for (const value of stored) keep({ value, kind: "typed", tab: tab.id });
  return { origin };
}

/** By document, the secrets that it shows. A page is never told one that it does not have. @param {HeldTab} tab */
export async function repeatsIn(tab) {
  await gather(tab);
  const answers = await askAll(tab, "drawnText", () => ({}));
  return new Map(
    answers.map(({ frame, result }) => [
      frame.documentId,
      [...new Set(maskerFor(tab.id, result).findAll(result))],
    ]),
  );
}

/** The refusal depends on the page alone, never on the guess. @param {HeldTab} tab @param {string} document @param {string} selector */
export async function refuseProbing(tab, document, selector) {
  // Escapes and comments can spell any name and any operator.
  const isObscure = /\/\*|\[[^\]=]*\\/.test(selector) && selector.includes("=");
  const tests = [...selector.matchAll(ATTRIBUTE_TEST)].map(([, name, operator]) => ({
    name: name.replace(/^.*\|/s, "").trim().toLowerCase(),
    isPartial: !!operator,
  }));
  if (!tests.length && !isObscure) return;
  const names = isObscure ? null : tests.map(({ name }) => name);
  /** @type {[string, string][]} */
  const attributes = await ask(tab, document, "attributeValues", { names });
  const masker = maskerFor(tab.id, attributes);
  for (const [name, value] of masker.idle ? [] : attributes) {
    const isPartial = isObscure || tests.some((test) => test.name === name && test.isPartial);
    if ((isPartial || value.length < GUESSABLE) && maskAttribute(masker, name, value) !== value) {
      const advice = "Use a ref, or `find` with `attr`.";
      throw new Fault("invalid", `An attribute that this selector tests holds a secret here. ${advice}`);
    }
  }
}
