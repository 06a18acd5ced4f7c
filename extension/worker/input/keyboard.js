/** Keys and text, as a keyboard or an input method gives them to a field, an editor or a terminal. */
import { isHolding } from "../interception/writes.js";
import { tell } from "../pages/content-scripts.js";
import { modelOf } from "../pages/editors.js";
import { noteTyping } from "./pointer.js";

/** @typedef {(tab: AttachedTab, target: Protocol.ElementAddress, gesture: Protocol.TypeGesture) => Promise<any>} Typist */

/** Text up to this long is typed key by key, as masks and suggestion lists expect. */
const MOST_KEYS = 40;
const MOST_TERMINAL_KEYS = 200;
/** What a page is told of a key that an input method has taken. */
const TAKEN_KEY = { key: "Process", code: "KeyA", keyCode: 229, modifiers: 0, text: "", commands: [] };

const segmenter = new Intl.Segmenter();
/** What a person takes for one character each, such as a letter with its marks. @param {string} text */
const charactersOf = (text) => Array.from(segmenter.segment(text), ({ segment }) => segment);

/** @param {AttachedTab} tab @param {Omit<Protocol.Stroke, "only"> & Partial<Protocol.Stroke>} stroke */
export async function press(tab, { key, code, keyCode, modifiers, text, commands, only }) {
  const common = { key, code, modifiers, windowsVirtualKeyCode: keyCode };
  const down = { ...common, type: text ? "keyDown" : "rawKeyDown", text, commands };
  if (only !== "up") await tab.sendInput("Input.dispatchKeyEvent", down);
  if (only !== "down") await tab.sendInput("Input.dispatchKeyEvent", { ...common, type: "keyUp" });
}

/** @param {AttachedTab} tab @param {string} text */
const insert = async (tab, text) => text && tab.sendInput("Input.insertText", { text });

/** One composition, which grows by a character for each key. @param {AttachedTab} tab @param {string[]} characters */
async function compose(tab, characters) {
  let text = "";
  for (const [place, character] of characters.entries()) {
    text += character;
    const caret = { selectionStart: text.length, selectionEnd: text.length };
    await press(tab, { ...TAKEN_KEY, only: "down" });
    await tab.sendInput("Input.imeSetComposition", { text, ...caret });
    if (place === characters.length - 1) await insert(tab, text);
    await press(tab, { ...TAKEN_KEY, only: "up" });
  }
}

/** @param {AttachedTab} tab @param {string[]} characters @param {Protocol.TypeGesture["keys"]} keys */
async function keyIn(tab, characters, keys) {
  /** @type {string[]} */
  const unkeyed = [];
  for (const character of characters) {
    if (!Object.hasOwn(keys, character)) unkeyed.push(character);
    else await compose(tab, unkeyed.splice(0)).then(() => press(tab, keys[character]));
  }
  await compose(tab, unkeyed);
}

/** Splits text into what is inserted at once and the characters that follow as keys. @param {string} text @param {number} most */
function split(text, most) {
  // Keys that are no plain character could move the focus or submit the form.
  const tail = charactersOf(text.slice(-MOST_KEYS * 20).replace(/^.*\p{Cc}/su, ""));
  const keyed = tail.slice(tail.length <= most && tail.join("") === text ? 0 : -1);
  return { inserted: text.slice(0, text.length - keyed.join("").length), keyed };
}

/**
 * @param {AttachedTab} tab @param {Protocol.ElementAddress} target @param {Protocol.TypeGesture} gesture
 * @param {{room: number | null, isInRow: boolean}} field
 */
async function typeInField(tab, target, { text, keys, atOnce }, { room, isInRow }) {
  if (atOnce && !isInRow) return text && insert(tab, text).then(() => press(tab, keys.End));
  // A code is often printed in groups, and no box takes the gaps.
  const { inserted, keyed } = split(isInRow && text.length > 1 ? text.replace(/[ -]/g, "") : text, MOST_KEYS);
  await insert(tab, inserted);
  if (room === null || keyed.length <= room) return keyIn(tab, keyed, keys);
  for (const [place, character] of keyed.entries()) {
    await keyIn(tab, [character], keys);
    if (place + 1 >= room)
      await tell(tab, target, "nextBox", { typed: place + 1, isLast: place === keyed.length - 1 });
  }
}

/** Keys would set off an editor's shorthands, such as "* " for a list, so only a last letter is one. @type {Typist} */
async function typeInRichText(tab, target, { text, keys, atOnce }) {
  if (text.includes("\n") && (await tell(tab, target, "paste", { text }))) return;
  const { inserted, keyed } = split(text, 1);
  if (atOnce || !/^[\p{L}\p{N}]/u.test(keyed[0] ?? "")) return insert(tab, text);
  await insert(tab, inserted);
  await tell(tab, target, "nextFrame");
  await keyIn(tab, keyed, keys);
}

/** An editor closes brackets, indents and completes what is keyed, and leaves a paste as it is. @type {Typist} */
async function typeCode(tab, target, { text, append, backspace }) {
  // An address that is pasted over a selection makes a link of it.
  if (!append && /^(\w+:|www\.)\S+$/.test(text)) await press(tab, backspace);
  // Some take a lone bracket or quote for a key even so. A letter after it, taken back, prevents that.
  const before = /^[([{<"'`]$/.test(text) && (await modelOf(tab, target.document, target.node));
  const pasted = before ? `${text}x` : text;
  if (text && !(await tell(tab, target, "paste", { text: pasted }))) await insert(tab, pasted);
  if (!before) return;
  await tell(tab, target, "nextFrame");
  const after = await modelOf(tab, target.document, target.node);
  if (after?.text === (append ? before.text : "") + pasted) await press(tab, backspace);
}

/**
 * A terminal has no text to replace, and each line break is Enter.
 * @param {AttachedTab} tab @param {Protocol.ElementAddress} target @param {Protocol.TypeGesture} gesture
 * @param {{isSpoken: boolean}} terminal
 */
async function typeInTerminal(tab, target, { text, keys, atOnce }, { isSpoken }) {
  // Each key is a message of its own, and the card of a held one should show the command.
  const isKeyed = !atOnce && !isHolding(tab.id) && text.length <= MOST_TERMINAL_KEYS;
  for (const part of text.split(/([\n\t])/).filter(Boolean)) {
    const isSpecial = /[\n\t]/.test(part);
    if (!tab.hasDebugger)
      await (isSpecial
        ? tell(tab, target, "syntheticPress", { stroke: keys[part] })
        : tell(tab, target, "paste", { text: part }));
    else if (isSpecial || (isKeyed && /^[ -~]+$/.test(part))) await keyIn(tab, [...part], keys);
    else await (isSpoken ? tell(tab, target, "paste", { text: part }) : insert(tab, part));
  }
}

/** @type {Typist} */
export async function type(tab, target, gesture) {
  const { text, append, selectAll, toEnd, backspace } = gesture;
  const model = await modelOf(tab, target.document, gesture.isEditor ? target.node : null);
  await tell(tab, target, "clear");
  noteTyping(tab);
  const field = await tell(tab, target, "prepareField", { append, model });
  // A password manager's menu comes with the focus.
  await tab.wake();
  if (field.kind === "terminal") return typeInTerminal(tab, target, gesture, field);
  if (field.kind === "code" || (field.kind === "rich" && tab.hasDebugger)) {
    // An editor may draw only part of its text, and must itself reach the rest.
    const stroke = append ? toEnd : selectAll;
    await (tab.hasDebugger ? press(tab, stroke) : tell(tab, target, "syntheticPress", { stroke }));
    await tell(tab, target, "nextFrame");
  }
  if (append && !text) return;
  if (!tab.hasDebugger) {
    const isPasted = field.kind === "code" ? !!text : field.kind === "rich" && text.includes("\n");
    if (isPasted && (await tell(tab, target, "paste", { text }))) return;
    if (!text && field.kind === "code") return tell(tab, target, "syntheticPress", { stroke: backspace });
    return tell(tab, target, "syntheticInsert", { text });
  }
  if (!text && !field.empty) await press(tab, backspace);
  if (field.kind === "code") return typeCode(tab, target, gesture);
  if (field.kind === "rich") return typeInRichText(tab, target, gesture);
  await typeInField(tab, target, gesture, field);
  if (gesture.commits) await tell(tab, target, "commitField");
}
