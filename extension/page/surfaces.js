/**
 * Code editors and terminals that draw their text themselves, and take keys through a hidden input.
 * The box that a person sees, the surface, stands for the whole as one text field.
 */
const Surfaces = (() => {
  const [LEAST_WIDTH, LEAST_HEIGHT] = [40, 12];
  /** An input that follows the caret is no thicker than this. */
  const SLIVER = 4;
  const MAX_CLIMB = 4;
  const MAX_WRAPPERS = 2;
  const WIDEST_GUTTER = 80;
  const NO_SURFACE = "html, body, form, main, dialog, label, fieldset, [role=dialog], [role=combobox]";
  const CONTROLS = "input, textarea, select, button, [contenteditable], iframe";
  const WIDGETS = `${CONTROLS}, a[href], ${"button checkbox dialog listbox menu option tooltip alert"
    .split(" ")
    .map((role) => `[role=${role}]`)}`;
  const NO_LINES = `style, script, ${WIDGETS.replace("a[href], ", "")}`;

  /** By hidden input. @type {WeakMap<Element, Element>} */
  const surfaces = new WeakMap();
  /** By surface. @type {WeakMap<Element, Element>} */
  const inputs = new WeakMap();
  /** By a box that holds nothing else: its editor. @type {WeakMap<Element, Element>} */
  const wrappers = new WeakMap();
  /** By hidden input. @type {WeakMap<Element, string>} */
  const names = new WeakMap();
  let isAny = false;

  /** @param {Element} element */
  const isOutOfFlow = (element) => /absolute|fixed/.test(getComputedStyle(element).position);

  /** @param {Element} element @returns {element is HTMLElement} */
  const takesKeys = (element) =>
    element instanceof HTMLTextAreaElement ||
    (element instanceof HTMLInputElement && element.type === "text" && Roles.of(element) === "textbox") ||
    !!Reflect.get(element, "editContext");

  /** Whether it is there, and no person can see it. @param {Element} input */
  function isConcealed(input) {
    const style = getComputedStyle(input);
    const holder = input.parentElement;
    const isClipped = !!holder && getComputedStyle(holder).overflow !== "visible";
    if (!isOutOfFlow(input) && !(isClipped && isOutOfFlow(holder))) return false;
    // A clear input that lies over its boxes is a field like any other.
    if (Number(style.zIndex) < 0 || (style.opacity === "0" && input.localName !== "input")) return true;
    return [input, ...(isClipped ? [holder] : [])].some(
      (box) => Math.min(box.clientWidth, box.clientHeight) <= SLIVER,
    );
  }

  /** An editor's own controls, such as its search box, float over its text. @param {Element} box @param {Element} input */
  const holdsOtherControls = (box, input) =>
    [...box.querySelectorAll(CONTROLS)].some((control) => {
      if (control === input || !Tree.isVisible(control)) return false;
      const chain = Tree.lineage(control);
      return !chain.slice(0, chain.indexOf(box)).some(isOutOfFlow);
    });

  /** A trap for robots is hidden too, but lies in no box that shows what is typed. @param {Element} box @param {Element} input */
  function showsText(box, input) {
    const [outer, inner] = [box, input].map((part) => part.getBoundingClientRect());
    if (inner.left >= outer.left && inner.left <= outer.right && box.children.length > 1)
      if (inner.top >= outer.top && inner.top <= outer.bottom) return true;
    return [...box.querySelectorAll("div, pre, canvas")]
      .slice(0, 100)
      .some(
        (part) => part.localName === "canvas" || getComputedStyle(part).whiteSpaceCollapse === "preserve",
      );
  }

  /** @param {Element} input */
  function findSurface(input) {
    if (!takesKeys(input) || input.ariaHidden === "true" || (input.tabIndex < 0 && !input.role)) return null;
    if (!Tree.isVisible(input) || !isConcealed(input)) return null;
    const box = Tree.lineage(input)
      .slice(1, MAX_CLIMB + 1)
      .find((part) => part.clientWidth >= LEAST_WIDTH && part.clientHeight >= LEAST_HEIGHT);
    if (!box || box.matches(NO_SURFACE) || inputOf(box) || holdsOtherControls(box, input)) return null;
    return showsText(box, input) ? box : null;
  }

  /** A code editor that is editable itself draws its line numbers and its caret beside that. @param {Element} host */
  function discoverGutters(host) {
    const box = host.parentElement;
    if (!box || wrappers.has(box) || box.matches(NO_SURFACE)) return null;
    if (![...box.children].every((child) => child === host || child.ariaHidden === "true")) return null;
    if (!getComputedStyle(host).fontFamily.includes("monospace")) return null;
    wrappers.set(box, host);
    isAny = true;
    return box;
  }

  /**
   * Recognises an editor by its input, and from then on knows it wherever its caret goes.
   * Returns the outermost box of a new one. @param {Element} element
   */
  function discover(element) {
    if (Roles.isEditingHost(element)) return discoverGutters(element);
    const surface = surfaceOf(element) ? null : findSurface(element);
    if (!surface) return null;
    surfaces.set(element, surface);
    inputs.set(surface, element);
    isAny = true;
    let outermost = surface;
    for (const box of Tree.lineage(surface).slice(1, MAX_WRAPPERS + 1)) {
      const others = [...box.children].filter((child) => child !== outermost);
      if (box.matches(NO_SURFACE) || others.some((child) => child.clientHeight && !isOutOfFlow(child))) break;
      wrappers.set(box, surface);
      outermost = box;
    }
    return outermost;
  }

  /** @param {Element} surface */
  function inputOf(surface) {
    const input = inputs.get(surface);
    return input?.isConnected ? input : null;
  }

  /** @param {Element} input */
  function surfaceOf(input) {
    const surface = surfaces.get(input);
    return surface?.isConnected ? surface : null;
  }

  /** Whether it is a box around an editor, whose listeners make it no control. @param {Element} element */
  const isWrapper = (element) =>
    wrappers.has(element) || (!!element.parentElement && wrappers.has(element.parentElement));

  /**
   * The editor that an element only helps to draw, as a token, a caret or a line number does. The
   * editor's value says all that these show. Its real controls, such as a search box, are not such.
   * @param {Element} element
   */
  function drawnFor(element) {
    if (!isAny) return null;
    for (let part = element; part.parentElement; part = part.parentElement) {
      const parent = part.parentElement;
      // A field of that name can make a form its own parent.
      if (parent instanceof HTMLFormElement) break;
      const editor = inputOf(parent) ? parent : part.ariaHidden === "true" && wrappers.get(parent);
      if (!editor || editor === part) continue;
      for (
        let inner = element;
        inner !== parent && part.ariaHidden !== "true";
        inner = inner.parentElement ?? parent
      )
        if (inner.matches(WIDGETS) && !isHiddenInput(inner)) return null;
      return part.contains(editor) ? null : editor;
    }
    return null;
  }

  /** Whether it is an editor's hidden input, or a spare one. @param {Element} element */
  const isHiddenInput = (element) =>
    !!surfaceOf(element) ||
    (element.localName === "textarea" &&
      element.ariaHidden === "true" &&
      !!element.parentElement &&
      !!inputOf(element.parentElement));

  /** An editor may tell a screen reader in its name which line the caret is on. That is no new name. @param {Element} input @param {string} name */
  function steadyName(input, name) {
    const [now, known] = [name, names.get(input)].map((text) => text?.replace(/\d+/g, "0"));
    if (now !== known) names.set(input, name);
    return names.get(input) ?? name;
  }

  /** The box of the line that an element's text is on. @param {Element} element @param {Element} surface @returns {Element} */
  function lineOf(element, surface) {
    const parent = element.parentElement;
    const isInline = element.localName === "span" || getComputedStyle(element).display.startsWith("inline");
    return isInline && parent && element !== surface ? lineOf(parent, surface) : element;
  }

  /** A screen reader is told that a terminal's input is the one line at its prompt. @param {Element} surface */
  const isTerminal = (surface) => !!inputOf(surface)?.matches("textarea[aria-multiline=false]");

  /** Whether a row has no room for one more character. @param {Element} row @param {string} text @param {Element} surface */
  function isFull(row, text, surface) {
    const range = new Range();
    range.selectNodeContents(row);
    const { width } = range.getBoundingClientRect();
    return !text.endsWith(" ") && width + width / text.length / 2 > surface.clientWidth;
  }

  /** The lines in view from the top, which need not be their order in the markup. @param {Element} surface */
  function drawnText(surface) {
    /** @type {Map<Element, string>} */
    const texts = new Map();
    const input = inputOf(surface);
    const walker = document.createTreeWalker(surface, NodeFilter.SHOW_ALL, (node) =>
      node instanceof Element && (node === input || node.matches(NO_LINES) || !Tree.isVisible(node))
        ? NodeFilter.FILTER_REJECT
        : NodeFilter.FILTER_ACCEPT,
    );
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      if (!(node instanceof Text) || !node.parentElement) continue;
      const line = lineOf(node.parentElement, surface);
      const isDotted = Secrets.isDotted(getComputedStyle(node.parentElement));
      texts.set(line, (texts.get(line) ?? "") + (isDotted ? Secrets.MASK : node.data));
    }
    const lines = [...texts]
      .map(([line, text]) => ({ line, text: Editors.plain(text), box: line.getBoundingClientRect() }))
      .filter(({ text, box }) => /\S/.test(text) && box.height)
      .filter(({ text, box }) => !(/^\s*\d+\s*$/.test(text) && box.width < WIDEST_GUTTER))
      .sort((one, other) => one.box.top - other.box.top);
    const height = Math.min(...lines.map(({ box }) => box.height));
    const breaks = lines.map(({ box }, place) => {
      const above = lines[place - 1];
      // A secret that runs over the edge could not be masked in halves.
      if (!above || (isTerminal(surface) && isFull(above.line, above.text, surface))) return 0;
      const gap = Math.round((box.top - above.box.bottom) / height);
      // A line that is kept only for its caret may lie far from the rest.
      return gap > 0 && gap * height < surface.clientHeight ? gap + 1 : 1;
    });
    return lines.map(({ text }, place) => "\n".repeat(breaks[place]) + text).join("");
  }

  return {
    discover,
    inputOf,
    isTerminal,
    isWrapper,
    drawnFor,
    steadyName,
    drawnText,
    /** What stands for an element: itself, or the editor that it draws or takes keys for. @param {Element} element */
    standIn: (element) => surfaceOf(element) ?? drawnFor(element) ?? element,
  };
})();
