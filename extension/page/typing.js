/** Gets a field ready for typing, and reads back what it took. */
const Typing = (() => {
  const MOST_BOXES = 32;
  const MAX_CLIMB = 4;
  const WAITING_BUTTONS =
    ":is(button, input[type=submit], input[type=button], [role=button], a):is(:disabled, [aria-disabled=true])";

  /** The field that took the text, which is not the target if that was remounted. @type {HTMLElement | null} */
  let typedInto = null;
  /** What it held before. */
  let formerText = "";
  /** What of that it is to keep. */
  let keptText = "";
  /** The field and those after it, if they may share the text as the boxes for a code do. @type {HTMLInputElement[]} */
  let boxes = [];
  /** What they held after the last key. A page may check a code and clear it at once. */
  let boxedText = "";

  /** @param {Element | null} element @returns {element is HTMLElement} */
  const takesText = (element) =>
    element instanceof HTMLElement &&
    (Records.isTextField(element) || element.isContentEditable || !!Surfaces.inputOf(element));

  function focused() {
    const element = Tree.focused();
    return element && Surfaces.standIn(element);
  }

  /**
   * @param {HTMLElement} field @param {Protocol.EditorText | undefined} model
   * @param {string} [expected] Once the editor has drawn this, there is no more to ask.
   */
  async function textOf(field, model, expected) {
    if (Records.isTextField(field)) return field.value;
    const { text, kind, isWhole } = model ?? Editors.visibleText(field);
    const isKnown = model || kind === "terminal" || (kind === "rich" ? !Editors.mayHideText(field) : isWhole);
    return isKnown || text === expected ? text : Editors.copiedText(Surfaces.inputOf(field) ?? field, text);
  }

  /** @param {HTMLElement} field */
  function boxesFrom(field) {
    if (!(field instanceof HTMLInputElement)) return [];
    const code = SecretFields.codeBoxes(field);
    if (code.length) return code.slice(code.indexOf(field));
    const fields = Inventory.fields();
    const place = fields.indexOf(field);
    return fields
      .slice(place, place + MOST_BOXES)
      .filter((box) => Records.isTextField(box) && Tree.isVisible(box));
  }

  /** Whether the next field is one more box for a single character. */
  const isInRow = () =>
    boxes.length > 1 &&
    (SecretFields.codeBoxes(boxes[0]).length > 0 || (boxes[0].maxLength === 1 && boxes[1].maxLength === 1));

  /** @param {HTMLElement} field @param {boolean} append */
  function placeCaret(field, append) {
    if (Surfaces.inputOf(field)) return;
    if (Records.isTextField(field)) field.select();
    else getSelection()?.selectAllChildren(field);
    if (!append) return;
    // Unlike setSelectionRange, this also serves a number and an email address.
    getSelection()?.modify("move", "forward", "documentboundary");
  }

  /**
   * Focuses a field and selects its text, so that typing replaces it, or else puts the caret at its end.
   * @param {Element} target @param {{append?: boolean, model?: Protocol.EditorText}} request
   */
  async function prepare(target, { append = false, model }) {
    Fields.focus(target);
    await Tree.nextFrame();
    let field = focused();
    if (!target.isConnected && !takesText(field)) {
      field =
        Inventory.select("input, textarea, [contenteditable]").find((other) => !Inventory.has(other)) ?? null;
      if (field) Fields.focus(field);
    }
    // Focus that went to some other field that was already there is no remount.
    if (!takesText(field) || (field !== target && Inventory.has(field) && Tree.isVisible(target))) {
      throw new PageFault("unavailable", "The field would not take the focus. Click it first, then type.");
    }
    if (Secrets.holdsOne(target)) Secrets.mark(field);
    typedInto = field;
    formerText = await textOf(field, model);
    keptText = append ? formerText : "";
    boxes = boxesFrom(field);
    boxedText = "";
    if (!model || model.kind === "rich") placeCaret(field, append);
    const kind = Records.isTextField(field) ? "plain" : (model ?? Editors.visibleText(field)).kind;
    const room = Records.isTextField(field) && field.maxLength > 0 ? field.maxLength : null;
    return {
      kind,
      empty: !formerText,
      room: isInRow() ? 1 : room,
      isInRow: isInRow(),
      isSpoken: kind === "terminal" && isSpoken(),
    };
  }

  /** Whether a terminal speaks its output. For a screen reader's sake it then ignores text that no key brought. */
  const isSpoken = () =>
    Tree.lineage(typedInto)
      .slice(0, 3)
      .some((box) => box.querySelector(":scope > * > [aria-live]"));

  /** Whether the editor took it. @param {{text: string}} request */
  const paste = ({ text }) => !!typedInto && Editors.paste(Surfaces.inputOf(typedInto) ?? typedInto, text);

  /**
   * After a key that may have filled a box: lets the page move the focus, and moves it along a row if
   * the page does not. @param {{typed: number, isLast: boolean}} request How many keys there have been.
   */
  async function nextBox({ typed, isLast }) {
    boxedText = boxes.map((box) => box.value).join("");
    if (isLast) return;
    await Tree.nextFrame();
    const [filled, next] = boxes.slice(typed - 1);
    if (!isInRow() || !next?.isConnected || filled.value.length !== 1) return;
    if (Tree.focused() === filled && filled.maxLength === 1) Fields.focus(next);
    if (Tree.focused() === next) next.select();
  }

  /** @param {HTMLElement} field */
  function holdsUpButton(field) {
    const form = Records.isTextField(field) && field.form;
    const scope =
      form ||
      Tree.lineage(field)
        .slice(1, MAX_CLIMB + 1)
        .at(-1);
    const buttons = scope ? [...scope.querySelectorAll(WAITING_BUTTONS)] : [];
    return buttons.some(Tree.isVisible);
  }

  /**
   * A field fires `change` only as it is left, which a person does on the way to a button. If a disabled
   * button may be waiting for that, the field is left and entered again, and the page hears only `change`.
   */
  async function commit() {
    const field = typedInto;
    if (!field || !Records.isTextField(field) || !holdsUpButton(field)) return;
    await Tree.nextFrame();
    if (Tree.focused() !== field || !holdsUpButton(field)) return;
    const listening = new AbortController();
    for (const type of ["blur", "focusout", "focus", "focusin"]) {
      const options = { capture: true, signal: listening.signal };
      addEventListener(type, (event) => event.stopImmediatePropagation(), options);
    }
    field.blur();
    if (Tree.focused() === document.body) field.focus({ preventScroll: true });
    listening.abort();
  }

  /** @param {string} text */
  const withoutGaps = (text) => text.replace(/[\s./()-]/g, "");

  /** The text of the first few boxes, if together they hold what was typed. @param {string} typed */
  function spreadText(typed) {
    // A page may draw its boxes anew for each key.
    const now = boxes[0]?.isConnected ? boxes : Inventory.fields().filter(Tree.isVisible);
    const start = now === boxes ? 0 : now.findIndex((box) => box.value && typed.startsWith(box.value));
    let text = now[start]?.value ?? "";
    for (const box of text ? now.slice(start + 1, start + MOST_BOXES) : []) {
      text += box.value;
      if (box.value && withoutGaps(text) === withoutGaps(typed)) return text;
    }
    return null;
  }

  /**
   * Compares here, because a password's value must not leave.
   * @param {Protocol.ReadField & {model?: Protocol.EditorText}} request
   */
  async function readBack({ expected: typed, model }) {
    const wasSecret = !!typedInto && Secrets.holdsOne(typedInto);
    const spread = boxes.length > 1 && boxes[0].value !== typed ? spreadText(typed) : null;
    if (spread) return { value: wasSecret ? Secrets.MASK : spread, matches: true, unchanged: false };
    const isTaken = boxes.length > 1 && !!boxedText && withoutGaps(boxedText) === withoutGaps(typed);
    const isGone = !boxes[0]?.isConnected || !boxes[0].value;
    if (isGone && (isTaken || (isInRow() && !boxes[0].isConnected))) return null;
    const field = typedInto?.isConnected ? typedInto : focused();
    if (!takesText(field)) return null;
    if (wasSecret) Secrets.mark(field);
    const expected = keptText + (field.isContentEditable && !model ? Editors.plain(typed) : typed);
    const text = await textOf(field, model, expected);
    const isSecret = Secrets.holdsOne(field);
    const value = isSecret ? text && Secrets.MASK : text;
    // A masked card number cannot be shown, so its grouping is no difference to report.
    const ungrouped = (/** @type {string} */ digits) => digits.replace(/(?<=\d)[ /-]+(?=\d)/g, "");
    const isGrouped = isSecret && /^[\d /-]+$/.test(expected) && ungrouped(text) === ungrouped(expected);
    const unchanged = isSecret && !keptText ? !text : text === formerText;
    return { value, matches: text === expected || isGrouped, unchanged };
  }

  return { prepare, paste, nextBox, commit, readBack };
})();
