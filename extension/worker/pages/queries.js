/** Questions about a document that its content script cannot answer alone: selectors, and the accessibility tree. */
import { maskAttribute } from "../secrets/masking.js";
import { gather } from "../secrets/redaction.js";
import { withoutProbing } from "../secrets/selectors.js";
import { MASK } from "../secrets/table.js";
import { maskerFor } from "../secrets/vault.js";
import { needDebugger } from "../tabs/attached.js";
import { ask } from "./content-scripts.js";
import { contextOf } from "./contexts.js";

/**
 * Runs a CSS selector or an XPath in a way that lets nobody guess a secret.
 * @param {AttachedTab} tab @param {string} document @param {Protocol.Matching} request
 */
export async function matching(tab, document, { search }) {
  const begun = await ask(tab, document, "beginSearch", await safeSearch(tab, document, search));
  return finishSearch(tab, document, search, begun);
}

/** @param {AttachedTab} tab @param {string} document @param {Protocol.Search} search @returns {Promise<SafeSearch>} */
export async function safeSearch(tab, document, search) {
  const given = search.selector;
  const selector = search.kind === "xpath" ? given : await withoutProbing(tab, document, given);
  return { ...search, selector, given };
}

/** @param {AttachedTab} tab @param {string} document @param {Protocol.Search} search @param {ResultOf<"beginSearch">} begun */
export async function finishSearch(tab, document, search, begun) {
  if (Array.isArray(begun)) return begun;
  const { copy, texts } = begun;
  const masker = maskerFor(tab.id, texts);
  /** @type {[number, string][]} */
  const masked = (masker.idle ? [] : texts).flatMap(([attribute, text], place) => {
    const shown = maskAttribute(masker, attribute, text);
    return shown === text ? [] : [[place, shown]];
  });
  return ask(tab, document, "runXPath", { copy, masked, path: search.selector });
}

const TREE_MS = 25_000;
const MAX_TEXT = 2000;
const SILENT_ROLES = /^(none|generic|InlineTextBox|LineBreak)$/;
const STATES = /^(checked|selected|expanded|pressed|disabled|focused|required|readonly|modal|level)$/;

/** @param {any} node @returns {string[]} */
function statesOf({ properties = [] }) {
  return properties
    .filter((/** @type {any} */ { name, value }) => STATES.test(name) && String(value.value) !== "false")
    .map((/** @type {any} */ { name, value }) =>
      String(value.value) === "true" ? name : `${name} ${value.value}`,
    );
}

/** Chrome's own, in document order. @param {AttachedTab} tab @param {Protocol.AccessibilityTree} request */
export async function accessibilityTree(tab, { document }) {
  await needDebugger(tab, "The accessibility tree");
  const { frameId, sessionId } = await contextOf(tab, document);
  const { nodes } = await tab.bounded(
    tab.send("Accessibility.getFullAXTree", { frameId }, sessionId),
    TREE_MS,
  );
  await gather(tab);
  // A frame outlives its documents, and only this one was allowed.
  const secrets = await ask(tab, document, "secretValues");
  const byId = new Map(nodes.map((/** @type {any} */ node) => [node.nodeId, node]));
  const listed = [];
  const stack = [{ node: nodes[0], depth: 0, above: "" }];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { node, depth, above } = next;
    const [role, name, value] = [node.role, node.name, node.value].map((part) => String(part?.value ?? ""));
    const isListed = !node.ignored && !SILENT_ROLES.test(role) && !(role === "StaticText" && name === above);
    if (isListed)
      listed.push({
        depth,
        role,
        texts: [name, value && secrets.includes(value) ? MASK : value],
        states: statesOf(node),
      });
    // A field's children only repeat its text.
    const isField = node.properties?.some((/** @type {any} */ { name }) => name === "editable") && value;
    for (const id of isField ? [] : (node.childIds ?? []).toReversed())
      if (byId.has(id))
        stack.push({ node: byId.get(id), depth: depth + Number(isListed), above: isListed ? name : above });
  }
  return listed.map(({ depth, role, texts, states }) => {
    // Chrome shows one bullet for each of a password's characters.
    const [name, value] = texts.map((/** @type {string} */ text) =>
      text.replace(/•{2,}/g, MASK).slice(0, MAX_TEXT),
    );
    return { depth, role, name, value, states };
  });
}
