/** Form controls and rich editors. */

/** Reads and writes rich editors, which keep a model of their own behind what they draw. */
const Editors = (() => {
  /** @param {Node} node @param {boolean} keepsSpace */
  function textIn(node, keepsSpace) {
    if (node instanceof HTMLImageElement) return node.alt;
    if (!(node instanceof Text)) return node.nodeName === "BR" ? "\n" : "";
    // Runs of plain spaces were typed, while line breaks and their indents only lay out the markup.
    return keepsSpace ? node.data : node.data.replace(/ *\n[ \t\n]*/g, " ");
  }

  /** The text that an editor has drawn, a line for each block. @param {Element} editor */
  function drawnText(editor) {
    /** @type {string[]} */
    const lines = [];
    let open = "";
    /** @param {boolean} keepsSpace */
    const closeLine = (keepsSpace) => {
      const line = keepsSpace ? open : open.replace(/^ +| +$/g, "");
      // A block's last break only holds its line open.
      if (line) lines.push(line.replace(/\n$/, ""));
      open = "";
    };
    /** @param {Element} element @param {CSSStyleDeclaration} style @param {boolean} isBlock */
    const read = (element, style, isBlock) => {
      const keepsSpace = style.whiteSpaceCollapse !== "collapse";
      for (const child of element.childNodes) {
        if (child instanceof Element && child.ariaHidden === "true") continue;
        if (!(child instanceof Element) || !child.firstChild) {
          open += textIn(child, keepsSpace);
          continue;
        }
        const inner = getComputedStyle(child);
        if (inner.display === "none") continue;
        const breaks = !/^(inline|contents|ruby)/.test(inner.display);
        if (breaks) closeLine(keepsSpace);
        read(child, inner, breaks);
      }
      if (isBlock) closeLine(keepsSpace);
    };
    read(editor, getComputedStyle(editor), true);
    return plain(lines.join("\n"));
  }

  /** Without the characters by which editors keep spaces and carets in place. @param {string} text */
  const plain = (text) => text.replaceAll("\u00a0", " ").replace(/[\u200b\ufeff]/g, "");

  /** Whether the editor took the event. @param {Element} editor @param {string} type @param {DataTransfer} clipboardData */
  const offerClipboard = (editor, type, clipboardData) =>
    !editor.dispatchEvent(
      new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }),
    );

  /** Whether the editor took the key. @param {Element} editor @param {KeyboardEventInit} key */
  const offerKey = (editor, key) =>
    !editor.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true, cancelable: true }));

  /** Has the editor select all of its model, drawn or not. @param {Element} editor */
  function selectAll(editor) {
    const modifier = navigator.platform.startsWith("Mac") ? "metaKey" : "ctrlKey";
    return offerKey(editor, { key: "a", code: "KeyA", keyCode: 65, [modifier]: true });
  }

  /**
   * All of the text, for an editor that draws only the lines in view. It is asked to copy its model
   * into an event, which never reaches the real clipboard. The caret is left at the end.
   * @param {Element} editor
   */
  async function wholeText(editor) {
    const drawn = drawnText(editor);
    if (!selectAll(editor)) return drawn;
    await Tree.nextFrame();
    const clipboardData = new DataTransfer();
    offerClipboard(editor, "copy", clipboardData);
    if (!offerKey(editor, { key: "ArrowRight", code: "ArrowRight", keyCode: 39 }))
      getSelection()?.collapseToEnd();
    const copied = plain(clipboardData.getData("text/plain"));
    // Copies set paragraphs apart in ways of their own, so one counts only if it holds more.
    return copied.replace(/\s/g, "").length > drawn.replace(/\s/g, "").length ? copied : drawn;
  }

  /** An editor leaves out only lines that are out of view, so one that needs no scrolling hides none. @param {Element} editor */
  const mayHideText = (editor) =>
    editor.scrollHeight > innerHeight ||
    [editor, editor.parentElement].some(
      (box) => box && (box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1),
    );

  /** ProseMirror drops blank lines from plain text, but takes a slice of its own as it is. @param {string} text */
  function sliceOf(text) {
    const slice = document.createElement("div");
    for (const line of text.split("\n")) slice.appendChild(document.createElement("p")).append(line);
    slice.firstElementChild?.setAttribute("data-pm-slice", "1 1 []");
    return slice.innerHTML;
  }

  /** Several lines go into a model best as a paste. Returns whether it was taken. @param {Element} editor @param {string} text */
  function paste(editor, text) {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    if (editor.classList.contains("ProseMirror")) clipboardData.setData("text/html", sliceOf(text));
    return offerClipboard(editor, "paste", clipboardData);
  }

  return { drawnText, wholeText, mayHideText, plain, paste };
})();

/** Prepares, sets and reads back form controls and editors. */
const Fields = (() => {
  /** The field that took the text, which is not the target if that was remounted. @type {Element | null} */
  let typedInto = null;
  /** What it held before. */
  let formerText = "";

  /** @param {Element | null} element @returns {element is HTMLElement} */
  const takesText = (element) =>
    element instanceof HTMLElement && (Records.isTextField(element) || element.isContentEditable);

  /** @param {Element} element */
  function focus(element) {
    if (Tree.focused() !== element && (element instanceof HTMLElement || element instanceof SVGElement))
      element.focus();
  }

  /** @param {HTMLElement} field @param {string} [expected] Once the editor has drawn this, there is no more to ask. */
  async function textOf(field, expected) {
    if (Records.isTextField(field)) return field.value;
    const drawn = Editors.drawnText(field);
    return drawn === expected || !Editors.mayHideText(field) ? drawn : Editors.wholeText(field);
  }

  /** Focuses a field and selects its text, so that typing replaces it. @param {Element} target */
  async function prepare(target) {
    focus(target);
    await Tree.nextFrame();
    let field = Tree.focused();
    if (!target.isConnected && !takesText(field)) {
      field =
        Inventory.select("input, textarea, [contenteditable]").find((other) => !Inventory.has(other)) ?? null;
      if (field) focus(field);
    }
    // Focus that went to some other field that was already there is no remount.
    if (!takesText(field) || (field !== target && Inventory.has(field) && Tree.isVisible(target))) {
      throw new PageFault("unavailable", "The field would not take the focus. Click it first, then type.");
    }
    if (Secrets.holdsOne(target)) Secrets.mark(field);
    typedInto = field;
    formerText = await textOf(field);
    if (Records.isTextField(field)) field.select();
    else getSelection()?.selectAllChildren(field);
    return { rich: !Records.isTextField(field), empty: !Records.shownValue(field) };
  }

  /** @param {{text: string}} request */
  const paste = ({ text }) => !!typedInto && Editors.paste(typedInto, text);

  /** Whether a row of boxes that starts at the field holds the text, as for a code. @param {Element} field @param {string} text */
  function isSpreadFrom(field, text) {
    if (!(field instanceof HTMLInputElement) || !field.value || Tree.focused() === field) return false;
    const boxes = Inventory.fields().filter(Tree.isVisible);
    const last = boxes.indexOf(/** @type {HTMLInputElement} */ (Tree.focused()));
    const row = boxes.slice(boxes.indexOf(field), last + 1);
    // The focus may have gone on to the box after the last.
    return [row, row.slice(0, -1)].some(
      (some) => some.length > 1 && some.map((box) => box.value).join("") === text,
    );
  }

  /** @param {string} typed Compared here, because a password's value must not leave. */
  async function readBack(typed) {
    const field = typedInto?.isConnected ? typedInto : Tree.focused();
    if (!takesText(field)) return null;
    if (typedInto && Secrets.holdsOne(typedInto)) Secrets.mark(field);
    const expected = field.isContentEditable ? Editors.plain(typed) : typed;
    const text = await textOf(field, expected);
    const isSecret = Secrets.holdsOne(field);
    const value = isSecret ? Records.shownValue(field) : text;
    // A masked card number cannot be shown, so its grouping is no difference to report.
    const ungrouped = (/** @type {string} */ digits) => digits.replace(/(?<=\d)[ /-]+(?=\d)/g, "");
    const isGrouped = isSecret && /^[\d /-]+$/.test(expected) && ungrouped(text) === ungrouped(expected);
    const matches = text === expected || isGrouped || isSpreadFrom(field, expected);
    return { value, matches, unchanged: isSecret ? !text : text === formerText };
  }

  /** @param {Element} field */
  function announce(field) {
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** @param {HTMLSelectElement} select @param {{options: number[]}} request */
  function choose(select, { options }) {
    const chosen = options.map(Inventory.elementOf);
    focus(select);
    for (const option of select.options) option.selected = chosen.includes(option);
    announce(select);
  }

  /** @param {HTMLInputElement} input @param {{value: string}} request */
  function setValue(input, { value }) {
    focus(input);
    input.value = value;
    announce(input);
  }

  /** What the browser would make of a value, tried on a copy. @param {HTMLInputElement} input @param {Protocol.TryValue} request */
  function tryValue(input, { value }) {
    const copy = document.createElement("input");
    for (const name of ["type", "min", "max", "step"]) {
      const setting = input.getAttribute(name);
      if (setting !== null) copy.setAttribute(name, setting);
    }
    copy.value = value;
    return { value: copy.value, problem: copy.validationMessage };
  }

  /** DataTransfer needs no file access. @param {Element} target A file input or a drop zone. @param {{files: Protocol.FilePayload[]}} request */
  function giveFiles(target, { files }) {
    const dataTransfer = new DataTransfer();
    for (const { name, type, data } of files) {
      // Uint8Array.from would take many seconds over a large file.
      const letters = atob(data);
      const bytes = new Uint8Array(letters.length);
      for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
      dataTransfer.items.add(new File([bytes], name, { type }));
    }
    if (target instanceof HTMLInputElement) {
      target.files = dataTransfer.files;
      announce(target);
      return;
    }
    for (const type of ["dragenter", "dragover", "drop"]) {
      target.dispatchEvent(
        new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true, composed: true }),
      );
    }
  }

  return { focus, prepare, paste, readBack, choose, setValue, tryValue, giveFiles };
})();
