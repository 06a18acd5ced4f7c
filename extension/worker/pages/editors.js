/**
 * Reads all of an editor or a terminal, which draws only the lines in view, and some only on a canvas.
 *
 * No standard gives the rest. Select-all and copy would, but they move the caret, and a terminal sends
 * the key to its shell. So the debugger finds the object that keeps the text, by its shape and by the
 * elements that it holds, and asks that.
 */
import { ignore } from "../fault.js";
import { MASK } from "../secrets/table.js";
import { ask } from "./content-scripts.js";
import { contextOf } from "./contexts.js";

/** @typedef {Omit<Protocol.EditorText, "isWhole">} ModelText */
/** @typedef {{node: number, depth: number}} Sought */
/** @typedef {import("./contexts.js").Context & {ownId: string, models: string}} Realm */

/** The debugger gets no answer while a navigation is held. */
const PATIENCE_MS = 5000;
const SEARCH_MS = 40_000;
const MAX_REALMS = 8;

/** By document: its page's world, and the models that have been found there. @type {WeakMap<AttachedTab, Map<string, Realm>>} */
const realms = new WeakMap();

/**
 * Runs in the page. For each input: its text, null if it has no model, or "search" if only the heap can tell.
 * @this {{byInput: WeakMap<Element, object[]>, inHeap: WeakRef<object>[]}}
 * @param {object[] | null} heap @param {number[]} depths @param {Element[]} inputs
 * @returns {(ModelText | null | "search")[]}
 */
function readModels(heap, depths, ...inputs) {
  /** @param {object} object @returns {boolean} */
  const isCode = (object) => "getValue" in object && "setValue" in object && "getSelection" in object;
  /** @param {any} object */
  const isView = (object) => "dispatch" in object && "lineBlockAt" in object;
  /** @param {object} object */
  const isTerminal = (object) => "cols" in object && "buffer" in object && "write" in object;
  /** @param {object} object */
  function isModel(object) {
    try {
      return isCode(object) || isView(object) || isTerminal(object);
    } catch {
      // A window of another site refuses every question.
      return false;
    }
  }
  /** No getter runs. @param {object} object @returns {object[]} */
  const partsOf = (object) =>
    Object.values(Object.getOwnPropertyDescriptors(object))
      .map(({ value }) => value)
      .filter((value) => value && typeof value === "object");
  /** @param {object} object */
  const within = (object) =>
    partsOf(object).flatMap((part) => [
      part,
      ...(part instanceof Node || Array.isArray(part) || ArrayBuffer.isView(part) ? [] : partsOf(part)),
    ]);

  /** @param {any} terminal */
  function scrollback({ buffer }) {
    const { active = buffer } = buffer;
    const lines = Array.from({ length: (active.lines ?? active).length }, (_, row) =>
      active.getLine ? active.getLine(row) : active.lines.get(row),
    );
    const texts = lines.map((line, row) =>
      lines[row + 1]?.isWrapped ? line.translateToString(true) : `${line.translateToString(true)}\n`,
    );
    return texts.join("").replace(/\n+$/, "");
  }

  /** @param {any} model @returns {ModelText | null} */
  function textOf(model) {
    try {
      if (isTerminal(model)) return { text: scrollback(model).toWellFormed(), kind: "terminal" };
      const text = isCode(model) ? model.getValue() : `${model.state.doc}`;
      return { text: text.replaceAll("\r\n", "\n").toWellFormed(), kind: "code" };
    } catch {
      // A class's prototype has the shape, and so may a stranger.
      return null;
    }
  }

  if (heap) this.inHeap = heap.filter(isModel).map((model) => new WeakRef(model));
  const inHeap = this.inHeap.flatMap((model) => model.deref() ?? []);
  return inputs.map((input, place) => {
    if (!this.byInput.has(input)) {
      const chain = [input];
      for (let node = input.parentElement; node && chain.length < 8; node = node.parentElement)
        chain.push(node);
      // An editor's object may hold only the box that it was put into, a little above its surface.
      const own = chain.slice(0, depths[place] ? depths[place] + 3 : 1);
      const attached = chain.flatMap(within).filter(isModel);
      const holders = [...attached, ...inHeap].map((object) => ({ object, parts: new Set(within(object)) }));
      const nearest = own
        .map((box) => holders.filter(({ parts }) => parts.has(box)))
        .find((all) => all.length);
      const found = nearest?.map(({ object }) => object) ?? [];
      // One that was disposed of may still hold the same box, but no text.
      const isAlive = found.some((object) => attached.includes(object) || textOf(object)?.text);
      if (!isAlive && !heap) return depths[place] ? "search" : null;
      this.byInput.set(input, found);
    }
    const texts = this.byInput.get(input)?.map(textOf) ?? [];
    return texts.find((read) => read?.text) ?? texts.find(Boolean) ?? null;
  });
}

/** @param {AttachedTab} tab @param {string} document */
async function realmOf(tab, document) {
  const known = realms.get(tab) ?? new Map();
  realms.set(tab, known);
  if (!known.has(document)) {
    const context = await contextOf(tab, document);
    const question = {
      expression: "({ byInput: new WeakMap(), inHeap: [] })",
      uniqueContextId: context.uniqueId,
    };
    const { result } = await tab.bounded(
      tab.send("Runtime.evaluate", question, context.sessionId),
      PATIENCE_MS,
    );
    if (known.size >= MAX_REALMS) known.clear();
    known.set(document, { ...context, models: result.objectId });
  }
  return /** @type {Realm} */ (known.get(document));
}

/**
 * @param {AttachedTab} tab @param {Realm} realm @param {Sought[]} sought @param {boolean} maySearch
 * @returns {Promise<(ModelText | null | "search")[]>}
 */
async function askModels(tab, realm, sought, maySearch) {
  const objectGroup = crypto.randomUUID();
  /** @param {string} method @param {object} params */
  const send = (method, params, ms = PATIENCE_MS) =>
    tab.bounded(tab.send(method, params, realm.sessionId), ms);
  /** @param {string} expression @param {string} uniqueContextId @returns {Promise<string>} */
  const handleOf = async (expression, uniqueContextId) =>
    (await send("Runtime.evaluate", { expression, uniqueContextId, objectGroup })).result.objectId;
  /** @param {Sought} editor */
  async function inputOf({ node }) {
    const element = `Inventory.elementOf(${Number(node)})`;
    const objectId = await handleOf(`Surfaces.inputOf(${element}) ?? ${element}`, realm.ownId);
    const { backendNodeId } = (await send("DOM.describeNode", { objectId })).node;
    const { object } = await send("DOM.resolveNode", {
      backendNodeId,
      executionContextId: realm.id,
      objectGroup,
    });
    return { objectId: object.objectId };
  }
  try {
    const inputs = await Promise.all(sought.map(inputOf));
    /** @param {object} heap */
    const read = async (heap) => {
      const call = {
        objectId: realm.models,
        functionDeclaration: String(readModels),
        arguments: [heap, { value: sought.map(({ depth }) => depth) }, ...inputs],
        returnByValue: true,
      };
      const { result, exceptionDetails } = await send("Runtime.callFunctionOn", call, SEARCH_MS);
      return exceptionDetails ? [] : result.value;
    };
    const texts = await read({ value: null });
    if (!maySearch || !texts.includes("search")) return texts;
    // Once for each editor that leaves no trace of its object on its elements.
    const prototypeObjectId = await handleOf("Object.prototype", realm.uniqueId);
    const { objects } = await send("Runtime.queryObjects", { prototypeObjectId, objectGroup }, SEARCH_MS);
    return await read({ objectId: objects.objectId });
  } finally {
    tab.send("Runtime.releaseObjectGroup", { objectGroup }, realm.sessionId).catch(ignore);
  }
}

/** @param {AttachedTab} tab @param {string} document @param {Sought[]} sought @param {boolean} maySearch */
async function modelTexts(tab, document, sought, maySearch) {
  // What the debugger held is lost each time that it attaches again.
  for (let attempts = realms.get(tab)?.has(document) ? 2 : 1; attempts--; ) {
    if (!tab.hasDebugger || !sought.length) break;
    const texts = await realmOf(tab, document)
      .then((realm) => askModels(tab, realm, sought, maySearch))
      .catch(ignore);
    if (texts)
      return texts.map((found) => (found && found !== "search" ? { ...found, isWhole: true } : undefined));
    realms.get(tab)?.delete(document);
  }
  return [];
}

/** Whether it draws dots where its model has something else, as for the keys in a settings file. @param {{visible: Protocol.EditorText, hasDots: boolean}} editor @param {ModelText} model */
function hidesValues({ visible, hasDots }, model) {
  const dots = model.kind === "code" ? (visible.text.match(/[•●*]{4,}/g) ?? []) : [];
  return hasDots || dots.some((run) => !model.text.includes(run));
}

/**
 * What an editor's model holds, secret or not, for its own page to compare. Input must not wait for a
 * search of the heap, which was made as it was prepared.
 * @param {AttachedTab} tab @param {string} document @param {number | null} node
 */
export async function modelOf(tab, document, node) {
  if (node === null) return undefined;
  const described = await ask(tab, document, "describeEditors", { nodes: [node] }).catch(ignore);
  return described
    ? (await modelTexts(tab, document, [{ node, depth: described[0].depth }], false))[0]
    : undefined;
}

/** @param {AttachedTab} tab @param {string} document @param {Protocol.ReadField} request */
export async function readField(tab, document, request) {
  const withModel = { ...request, model: await modelOf(tab, document, request.editor) };
  const reading = await ask(tab, document, "readField", withModel);
  if (!reading || !withModel.model || request.editor === null) return reading;
  const [editor] = await ask(tab, document, "describeEditors", { nodes: [request.editor] });
  return hidesValues(editor, withModel.model) ? { ...reading, value: MASK } : reading;
}

/** @param {AttachedTab} tab @param {Protocol.ReadEditors} request @returns {Promise<Protocol.EditorText[]>} */
export async function readEditors(tab, { document, nodes }) {
  const described = await ask(tab, document, "describeEditors", { nodes });
  const editors = described.map((editor, place) => ({ ...editor, node: nodes[place] }));
  const sought = editors.filter((editor) => editor.mayHideText || editors.length === 1);
  const texts = await modelTexts(tab, document, sought, true);
  return editors.map((editor) => {
    const model = texts[sought.indexOf(editor)];
    const { visible } = editor;
    if (!model) return visible;
    if (editor.isSecret) return { ...visible, kind: model.kind };
    return hidesValues(editor, model) ? { ...visible, isWhole: false } : model;
  });
}
