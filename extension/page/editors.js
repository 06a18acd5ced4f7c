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
    !editor.dispatchEvent(
      new KeyboardEvent("keydown", { ...key, bubbles: true, cancelable: true, composed: true }),
    );

  /** Has the editor select all of its model, drawn or not. @param {Element} editor */
  function selectAll(editor) {
    const modifier = navigator.platform.startsWith("Mac") ? "metaKey" : "ctrlKey";
    return offerKey(editor, { key: "a", code: "KeyA", keyCode: 65, [modifier]: true });
  }

  /**
   * All of the text, for an editor that draws only the lines in view. It is asked to copy its model
   * into an event, which never reaches the real clipboard. The caret is left at the end, so this
   * is for typing, and not for a read.
   * @param {Element} editor What takes its keys. @param {string} drawn
   */
  async function copiedText(editor, drawn) {
    if (!selectAll(editor)) return drawn;
    await Tree.nextFrame();
    const clipboardData = new DataTransfer();
    offerClipboard(editor, "copy", clipboardData);
    if (
      !offerKey(editor, { key: "ArrowRight", code: "ArrowRight", keyCode: 39 }) &&
      getSelection()?.rangeCount
    )
      getSelection()?.collapseToEnd();
    const copied = plain(clipboardData.getData("text/plain"));
    // Copies set paragraphs apart in ways of their own, so one counts only if it holds more.
    return copied.replace(/\s/g, "").length > drawn.replace(/\s/g, "").length ? copied : drawn;
  }

  /** @param {Element | null} box */
  const overflows = (box) =>
    !!box && (box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1);

  /** An editor leaves out only lines that are out of view, so one that needs no scrolling hides none. @param {Element} editor */
  const mayHideText = (editor) =>
    Surfaces.inputOf(editor)
      ? [editor, ...editor.querySelectorAll("div")].some(overflows)
      : editor.scrollHeight > innerHeight || [editor, editor.parentElement].some(overflows);

  /**
   * An editor's text as far as its elements tell it. A hidden input that has every drawn line is the document.
   * @param {Element} editor @returns {Protocol.EditorText}
   */
  function visibleText(editor) {
    const input = Surfaces.inputOf(editor);
    if (!input) return { text: drawnText(editor), kind: "rich", isWhole: true };
    const drawn = Surfaces.drawnText(editor);
    const held = Records.isTextField(input) ? input.value : "";
    const isTerminal = Surfaces.isTerminal(editor);
    const isMirrored =
      !isTerminal && /\S/.test(held) && drawn.split("\n").every((line) => held.includes(line.trim()));
    const isWhole = isMirrored || !(isTerminal || mayHideText(editor) || editor.querySelector("canvas"));
    return { text: isMirrored ? held : drawn, kind: isTerminal ? "terminal" : "code", isWhole };
  }

  /** What the worker needs to look for an editor's model. @param {Element} editor */
  function describe(editor) {
    const input = Surfaces.inputOf(editor);
    const visible = visibleText(editor);
    const isSecret = Secrets.holdsOne(editor);
    return {
      visible: isSecret ? { ...visible, text: visible.text && Secrets.MASK, isWhole: true } : visible,
      isSecret,
      hasDots: [...editor.querySelectorAll("span")].some((part) => Secrets.isDotted(getComputedStyle(part))),
      /** How many levels its surface lies above its input. */
      depth: input ? Tree.lineage(input).indexOf(editor) : 0,
      // What cannot be edited in a line stands for something, such as folded code.
      mayHideText: !!input || mayHideText(editor) || !!editor.querySelector("[contenteditable=false]"),
    };
  }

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

  return { drawnText, visibleText, copiedText, mayHideText, describe, plain, paste };
})();
