/** Runs a CSS selector or an XPath in one document, in a way that lets nobody guess a secret. */

import { ask } from "./pages.js";
import { maskAttribute } from "./secrets/masking.js";
import { refuseProbing } from "./secrets/redaction.js";
import { maskerFor } from "./secrets/vault.js";

/**
 * @param {import("./held.js").HeldTab} tab @param {string} document
 * @param {{kind: "css" | "pierce" | "xpath", selector: string, within?: number[]}} request
 */
export async function matching(tab, document, request) {
  if (request.kind !== "xpath") {
    await refuseProbing(tab, document, request.selector);
    return ask(tab, document, "matching", request);
  }
  /** @type {{copy: number, texts: [string, string][]}} */
  const { copy, texts } = await ask(tab, document, "copyForXPath", request);
  const masker = maskerFor(tab.id, texts);
  const masked = (masker.idle ? [] : texts).flatMap(([attribute, text], place) => {
    const shown = maskAttribute(masker, attribute, text);
    return shown === text ? [] : [[place, shown]];
  });
  return ask(tab, document, "runXPath", { copy, masked, path: request.selector });
}
