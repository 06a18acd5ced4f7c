/** Accessible names, after the W3C's accname algorithm and HTML-AAM. */
const Names = (() => {
  const FROM_CONTENT = new Set(
    `button checkbox columnheader heading link menuitem menuitemcheckbox menuitemradio option radio rowheader
    switch tab tooltip treeitem`.split(/\s+/),
  );
  /** @type {Record<string, string>} */
  const CAPTIONS = { fieldset: "legend", figure: "figcaption", table: "caption", svg: "title" };
  /** @type {Record<string, string>} */
  const DEFAULT_BUTTON_TEXT = { submit: "Submit", reset: "Reset", image: "Submit", button: "" };
  const MAX_DEPTH = 60;

  /**
   * @typedef {object} Traversal
   * @property {Element} root The element being named.
   * @property {Set<Element>} visited
   * @property {boolean} hiddenToo
   * @property {boolean} referenced Whether aria-labelledby led here.
   * @property {number} depth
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

  /** @param {Element} element @param {"::before" | "::after"} pseudo */
  function generatedText(element, pseudo) {
    const style = getComputedStyle(element, pseudo);
    const content = style.content;
    if (!content.includes('"') || style.display === "none") return "";
    /** @type {string[]} */
    const tokens = content.match(/url\("(?:[^"\\]|\\.)*"\)|"(?:[^"\\]|\\.)*"|\//g) ?? [];
    const alternative = tokens.indexOf("/");
    const text = tokens
      .slice(alternative + 1)
      .filter((token) => token.startsWith('"'))
      .map((token) => token.slice(1, -1).replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1"))
      .join("");
    return style.display === "inline" && alternative < 0 ? text : ` ${text} `;
  }

  /** @param {Element} element @param {Traversal} traversal @returns {string} */
  function contentText(element, traversal) {
    if (traversal.depth > MAX_DEPTH) return "";
    const inner = { ...traversal, depth: traversal.depth + 1 };
    let text = generatedText(element, "::before");
    for (const child of Tree.childrenOf(element)) {
      if (child instanceof Text) text += child.data;
      else if (child instanceof Element) text += childText(child, inner);
    }
    return text + generatedText(element, "::after");
  }

  /** @param {Element} child @param {Traversal} traversal */
  function childText(child, traversal) {
    if (traversal.visited.has(child) || /^(script|style|template)$/.test(child.localName)) return "";
    if (child.localName === "br") return " ";
    if (!traversal.hiddenToo && (child.ariaHidden === "true" || !Tree.isVisible(child))) return "";
    const role = Roles.of(child);
    if (!traversal.referenced && /^(menu|tree|group)$/.test(role) && child.hasAttribute("role")) return "";
    const given = embeddedValue(child, role) ?? givenText(child, traversal);
    if (given !== null) return ` ${given} `;
    const text = contentText(child, traversal);
    if (!text.trim() && child.hasAttribute("title")) return ` ${child.getAttribute("title")} `;
    return /^(inline|contents)$/.test(getComputedStyle(child).display) ? text : ` ${text} `;
  }

  /** A control inside another's label stands for its value. @param {Element} element @param {string} role */
  function embeddedValue(element, role) {
    if (element instanceof HTMLSelectElement) {
      return [...element.selectedOptions].map((option) => option.label).join(" ");
    }
    const isRange = role === "slider" || role === "spinbutton";
    if (!isRange && !/^(textbox|searchbox|combobox)$/.test(role)) return null;
    const stated = isRange ? (element.ariaValueText ?? element.ariaValueNow) : null;
    const isNative = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
    return stated ?? (isNative ? Secrets.shownValue(element) : element.textContent);
  }

  /** @param {Element[]} sources @param {Traversal} traversal @param {boolean} referenced */
  function textOfAll(sources, traversal, referenced) {
    const texts = sources.map((source) => {
      const inner = { ...traversal, referenced, hiddenToo: traversal.hiddenToo || !Tree.isVisible(source) };
      if (source === traversal.root) return givenText(source, inner) ?? contentText(source, inner);
      return childText(source, inner);
    });
    return texts.join(" ").trim() || null;
  }

  /** @param {Element} element @param {Traversal} traversal */
  function nativeText(element, traversal) {
    const labels = labelsOf(element).filter((label) => !traversal.visited.has(label));
    if (labels.length) traversal.visited.add(element);
    const labelled = textOfAll(labels, traversal, traversal.referenced);
    if (labelled) return labelled;
    if (element instanceof HTMLInputElement && element.type in DEFAULT_BUTTON_TEXT) {
      const alt = element.type === "image" && (element.alt || element.title);
      return alt || (element.getAttribute("value") ?? DEFAULT_BUTTON_TEXT[element.type]) || null;
    }
    if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return element.label;
    if (element.localName === "img" || element.localName === "area") return element.getAttribute("alt");
    if (!Object.hasOwn(CAPTIONS, element.localName)) return null;
    const caption = element.querySelector(`:scope > ${CAPTIONS[element.localName]}`);
    return caption && (contentText(caption, traversal).trim() || null);
  }

  /** The name that the author gave outright. @param {Element} element @param {Traversal} traversal @returns {string | null} */
  function givenText(element, traversal) {
    const follows = !traversal.referenced && element.hasAttribute("aria-labelledby");
    return (
      (follows && textOfAll([...(element.ariaLabelledByElements ?? [])], traversal, true)) ||
      element.getAttribute("aria-label")?.trim() ||
      nativeText(element, traversal)
    );
  }

  /**
   * @param {Element} element @param {boolean} visible
   * @param {boolean} fromContent Whether its own content may name it.
   */
  function of(element, visible, fromContent) {
    /** @type {Traversal} */
    const traversal = { root: element, visited: new Set(), hiddenToo: !visible, referenced: false, depth: 0 };
    const name =
      givenText(element, traversal) ||
      (fromContent && contentText(element, traversal).trim()) ||
      element.getAttribute("title") ||
      element.getAttribute("placeholder") ||
      element.getAttribute("aria-placeholder") ||
      "";
    return name.replace(/\s+/g, " ").trim();
  }

  return {
    of,
    labelsOf,
    FROM_CONTENT,
    CAPTIONS,
    /** Call whenever the DOM may have changed. */
    forgetLabels() {
      labelsByRoot = new WeakMap();
    },
  };
})();
