/** Accessible names, after the W3C's accname algorithm and HTML-AAM. */
const Names = (() => {
  const FROM_CONTENT = new Set(
    `button checkbox columnheader heading link menuitem menuitemcheckbox menuitemradio option radio rowheader
    switch tab tooltip treeitem`.split(/\s+/),
  );
  /** What is in one of these is no part of the name of what holds it. */
  const SELF_CONTAINED = new Set(
    `alert alertdialog application article banner blockquote complementary contentinfo dialog document feed
    figure form grid group log main marquee menu menubar navigation note radiogroup search status tablist
    tabpanel timer toolbar tree treegrid`.split(/\s+/),
  );
  /** @type {Record<string, string>} */
  const CAPTIONS = { fieldset: "legend", table: "caption" };
  /** @type {Record<string, string>} */
  const DEFAULT_BUTTON_TEXT = {
    submit: "Submit",
    reset: "Reset",
    image: "Submit",
    file: "Choose File",
    button: "",
  };
  const MAX_DEPTH = 60;
  /** In a page larger than this, looking at every icon again would slow each sync. */
  const MAX_WATCHED = 3000;

  /**
   * @typedef {object} Traversal
   * @property {Element} root The element being named.
   * @property {Set<Element>} visited
   * @property {boolean} hiddenToo
   * @property {boolean} referenced Whether aria-labelledby led here.
   * @property {number} depth
   * @property {{volatile: boolean}} outcome
   */

  /** `element.labels` scans the document for each field, which is quadratic in a table of checkboxes. */
  let labelsByRoot = new WeakMap();

  /** @param {Element} element @returns {HTMLLabelElement[]} */
  function labelsOf(element) {
    if (!("labels" in element)) return [];
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    if (!labelsByRoot.has(root)) {
      labelsByRoot.set(
        root,
        Map.groupBy(root.querySelectorAll("label"), (label) => label.control),
      );
    }
    return labelsByRoot.get(root).get(element) ?? [];
  }

  /** Its children as assistive technology sees them. @param {Element} element @param {Traversal} traversal */
  function childrenOf(element, traversal) {
    const children = Tree.childrenOf(element);
    if (!element.hasAttribute("aria-owns")) return children;
    traversal.outcome.volatile = true;
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    const ids = element.getAttribute("aria-owns")?.split(/\s+/) ?? [];
    /** @type {Node[]} */
    const owned = ids
      .flatMap((id) => root.getElementById(id) ?? [])
      .filter((node) => !node.contains(element));
    return [...children.filter((child) => !owned.includes(child)), ...owned];
  }

  /**
   * @param {Element} element @param {Traversal} traversal
   * @param {boolean} showsText False where only some element below is visible. @returns {string}
   */
  function contentText(element, traversal, showsText = true) {
    if (traversal.depth > MAX_DEPTH) return "";
    const [before, after] = showsText ? Generated.around(element) : ["", ""];
    const isUntracked = (before || after) && Sheets.hasUnreadRules(element);
    if (isUntracked && Inventory.entries.size < MAX_WATCHED) traversal.outcome.volatile = true;
    const style = getComputedStyle(element);
    if (Secrets.isDotted(style) || Secrets.covers(element))
      return element.textContent?.trim() ? Secrets.MASK : "";
    const { textTransform } = style;
    let text = before;
    traversal.depth++;
    for (const child of childrenOf(element, traversal)) {
      if (child.nodeType === Node.ELEMENT_NODE) text += childText(/** @type {Element} */ (child), traversal);
      else if (showsText && child.nodeType === Node.TEXT_NODE)
        text += Generated.transformed(child.nodeValue ?? "", textTransform);
    }
    traversal.depth--;
    return text + after;
  }

  /** @param {Element} child @param {Traversal} traversal @param {boolean} isSource A label or the like. */
  function childText(child, traversal, isSource = false) {
    if (traversal.visited.has(child) || /^(script|style|template|noscript|desc)$/.test(child.localName))
      return "";
    if (child.localName === "br") return " ";
    const { display, visibility } = getComputedStyle(child);
    if (!traversal.hiddenToo) {
      if (child.ariaHidden === "true" || child.hasAttribute("inert") || display === "none") return "";
      if (visibility !== "visible") return contentText(child, traversal, false);
      if (!Tree.isVisible(child)) return "";
    }
    const role = Roles.of(child);
    const isApart = SELF_CONTAINED.has(role) && !/^(details|address|hgroup|output)$/.test(child.localName);
    const given =
      embeddedValue(child, role, traversal) ?? (role === "none" ? null : givenText(child, traversal));
    if (given) return ` ${given} `;
    const text = isApart && !isSource && !traversal.referenced ? "" : contentText(child, traversal);
    const mayHaveTooltip = isSource || traversal.referenced || !/^(generic|none)$/.test(role);
    if (!text.trim() && mayHaveTooltip && child.hasAttribute("title"))
      return ` ${child.getAttribute("title")} `;
    return /^(inline|contents)$/.test(display) && !Roles.FIELDS.has(role) ? text : ` ${text} `;
  }

  /**
   * A control inside another's label stands for its value.
   * @param {Element} element @param {string} role @param {Traversal} traversal
   */
  function embeddedValue(element, role, traversal) {
    const isRange = /^(slider|spinbutton|progressbar|meter|scrollbar)$/.test(role);
    if (!isRange && !/^(textbox|searchbox|combobox|listbox)$/.test(role)) return null;
    traversal.outcome.volatile = true;
    if (element instanceof HTMLSelectElement) {
      return [...element.selectedOptions].map((option) => option.ariaLabel || option.label).join(" ");
    }
    const stated = isRange ? (element.ariaValueText ?? element.ariaValueNow) : null;
    if (stated !== null) return stated;
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
      return Secrets.shownValue(element) || null;
    if (isRange) return element.getAttribute("value");
    if (Secrets.holdsOne(element)) return element.textContent ? Secrets.MASK : null;
    const chosen = [...element.querySelectorAll("[role=option][aria-selected=true]")];
    const parts = chosen.length || role === "listbox" ? chosen : [element];
    return parts.map((part) => part.textContent).join(" ") || null;
  }

  /** @param {Element[]} sources @param {Traversal} traversal @param {boolean} referenced */
  function textOfAll(sources, traversal, referenced) {
    if (!sources.length) return null;
    traversal.outcome.volatile = true;
    const texts = sources.map((source) => {
      const isHidden = !Tree.isVisible(source) || !!source.closest("[aria-hidden=true]");
      const inner = { ...traversal, referenced, hiddenToo: traversal.hiddenToo || (referenced && isHidden) };
      if (source === traversal.root) return givenText(source, inner) || contentText(source, inner);
      return childText(source, inner, true);
    });
    // An element that has lent its text is not read again further on.
    if (referenced) for (const source of sources) traversal.visited.add(source);
    return unlessBlank(texts.join(" "));
  }

  /** @param {string | null | undefined} text */
  const unlessBlank = (text) => (text?.trim() ? text : null);

  /** The child that names an element of its kind. @param {Element} element */
  const captionTagOf = (element) =>
    element instanceof SVGElement
      ? "title"
      : Object.hasOwn(CAPTIONS, element.localName) && CAPTIONS[element.localName];

  /** @param {Element} element @param {Traversal} traversal */
  function nativeText(element, traversal) {
    const labels = labelsOf(element).filter((label) => !traversal.visited.has(label));
    if (labels.length) traversal.visited.add(element);
    const labelled = textOfAll(labels, traversal, traversal.referenced);
    if (labelled) return labelled;
    if (element instanceof HTMLInputElement && element.type in DEFAULT_BUTTON_TEXT) {
      const value = element.type === "file" ? null : element.getAttribute("value");
      if (element.type !== "image") return unlessBlank(value ?? DEFAULT_BUTTON_TEXT[element.type]);
      return [element.alt, value, element.title].find(unlessBlank) ?? DEFAULT_BUTTON_TEXT.image;
    }
    if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return element.label;
    if (element.localName === "img" || element.localName === "area") return element.getAttribute("alt");
    const captionTag = captionTagOf(element);
    const caption = captionTag ? element.querySelector(`:scope > ${captionTag}`) : null;
    if (captionTag === "title")
      return unlessBlank(caption?.textContent ?? element.getAttribute("xlink:title"));
    return caption && unlessBlank(childText(caption, traversal, true));
  }

  /** The name that the author gave outright. @param {Element} element @param {Traversal} traversal @returns {string | null} */
  function givenText(element, traversal) {
    const follows = !traversal.referenced && element.hasAttribute("aria-labelledby");
    return (
      (follows && textOfAll([...(element.ariaLabelledByElements ?? [])], traversal, true)) ||
      (element.localName !== "slot" && unlessBlank(element.getAttribute("aria-label"))) ||
      nativeText(element, traversal)
    );
  }

  /** @param {Element} element */
  function fallbackText(element) {
    // In Chrome a hidden label still stands in the way of these.
    const labels = labelsOf(element);
    if (labels.length && !labels.some(Tree.isVisible) && Tree.isVisible(element)) return null;
    const placeholder = element.localName === "button" ? null : element.getAttribute("placeholder");
    return [element.getAttribute("title"), placeholder, element.getAttribute("aria-placeholder")].find(
      unlessBlank,
    );
  }

  /**
   * The name, and whether it can change with no mutation in the element.
   * @param {Element} element @param {boolean} visible
   * @param {boolean} fromContent Whether its own content may name it.
   */
  function of(element, visible, fromContent) {
    const outcome = { volatile: false };
    /** @type {Traversal} */
    const traversal = {
      root: element,
      visited: new Set(),
      hiddenToo: !visible,
      referenced: false,
      depth: 0,
      outcome,
    };
    const name =
      givenText(element, traversal) ||
      (fromContent && unlessBlank(contentText(element, traversal))) ||
      fallbackText(element) ||
      "";
    // No-break spaces are part of a name.
    return { name: name.replace(/[ \t\n\r\f]+/g, " ").replace(/^ | $/g, ""), volatile: outcome.volatile };
  }

  return {
    of,
    labelsOf,
    captionTagOf,
    FROM_CONTENT,
    /** Call whenever the DOM may have changed. */
    forgetLabels() {
      labelsByRoot = new WeakMap();
    },
  };
})();
