/** What the style sheets say of an element that its computed style cannot, or only at a high price. */
const Sheets = (() => {
  /**
   * Selectors by the id, class or tag that they end in, so that an element is tried against few.
   * @typedef {Map<string, string[]>} Selectors
   * @typedef {{generating: Selectors, pointing: Selectors, reacting: Selectors, opaque: boolean}} Index
   */
  const HOVER = /(?<!\\):hover(?![\w-])/g;
  /** @type {string[]} */
  const NONE = [];
  const PSEUDO_ELEMENT = /::(?:before|after)$/;

  /** @type {WeakMap<Node, {signature: unknown[], index: Index}>} */
  const known = new WeakMap();
  /** @type {WeakMap<Node, Index>} */
  let checked = new WeakMap();

  /** Blanks out escapes and whatever is in brackets, keeping every position. @param {string} selector */
  function skeletonOf(selector) {
    let depth = 0;
    const plain = selector.replace(/\\[0-9a-f]+ |\\.|"(?:[^"\\]|\\.)*"/g, (part) => "_".repeat(part.length));
    return plain.replace(/./g, (letter) => {
      if (letter === "(" || letter === "[") depth++;
      else if (letter === ")" || letter === "]") depth--;
      else if (!depth) return letter;
      return "|";
    });
  }

  /** @param {string} list */
  const split = (list) =>
    [...skeletonOf(list).matchAll(/[^,]+/g)].map(({ 0: part, index }) =>
      list.slice(index, index + part.length).trim(),
    );

  /** The part that describes the element itself, rather than those around it. @param {string} selector */
  const subjectOf = (selector) => selector.slice(skeletonOf(selector).search(/[^ >+~]*$/));

  /** @param {Selectors} selectors @param {string} selector */
  function add(selectors, selector) {
    const subject = subjectOf(selector);
    const skeleton = skeletonOf(subject);
    const found = /[.#][^.#:|]+/.exec(skeleton) ?? /^[a-z][\w-]*/.exec(skeleton);
    const written = found ? subject.slice(found.index, found.index + found[0].length) : "*";
    const key = /\\[0-9a-f]/.test(written) ? "*" : written.replace(/\\(.)/g, "$1");
    if (!selectors.get(key)?.push(selector)) selectors.set(key, [selector]);
  }

  /** @param {Index} index @param {string} list @param {CSSStyleDeclaration} style */
  function noteRule(index, list, style) {
    const generates = /::(before|after)/.test(list) && !/^(""|none|normal|)$/.test(style.content);
    if (!generates && !list.includes(":hover")) return;
    for (const selector of split(list)) {
      const resting = selector.replace(HOVER, ":is(*)");
      if (resting === selector) {
        if (!generates || !PSEUDO_ELEMENT.test(selector)) continue;
        add(index.generating, selector.replace(PSEUDO_ELEMENT, ":is(*)"));
      } else if (!selector.includes("::")) {
        if (style.cursor === "pointer") add(index.pointing, resting);
        if (subjectOf(selector).search(HOVER) >= 0) add(index.reacting, resting);
      }
    }
  }

  /** A sheet from another origin cannot be read. @param {CSSStyleSheet | null} sheet */
  function rulesOf(sheet) {
    try {
      return sheet?.cssRules ?? null;
    } catch {
      return null;
    }
  }

  /** @param {Index} index @param {CSSRuleList | null} rules @param {string} outer The selector that they nest in. */
  function noteRules(index, rules, outer = "") {
    index.opaque ||= !rules;
    for (const rule of rules ?? []) {
      if (rule instanceof CSSStyleRule) {
        const list = outer ? rule.selectorText.replaceAll("&", `:is(${outer})`) : rule.selectorText;
        noteRule(index, list, rule.style);
        if (rule.cssRules.length) noteRules(index, rule.cssRules, list);
      } else if (rule instanceof CSSImportRule) noteRules(index, rulesOf(rule.styleSheet));
      else if (rule instanceof CSSScopeRule) index.opaque = true;
      else if (rule instanceof CSSGroupingRule) noteRules(index, rule.cssRules, outer);
      else if (rule instanceof CSSNestedDeclarations) noteRule(index, outer, rule.style);
    }
  }

  /** Differs once rules have been added, removed, replaced or imported. @param {CSSStyleSheet | null} sheet @returns {unknown[]} */
  function signatureOf(sheet) {
    const rules = rulesOf(sheet);
    /** @type {unknown[]} */
    const signature = [sheet, rules?.length, rules?.[0], rules?.[rules.length - 1]];
    for (const rule of rules ?? []) {
      if (rule instanceof CSSImportRule) signature.push(...signatureOf(rule.styleSheet));
      else if (!(rule instanceof CSSLayerStatementRule)) break;
    }
    return signature;
  }

  /** @param {Element} element @returns {Index} */
  function indexFor(element) {
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    let index = checked.get(root);
    if (index) return index;
    const sheets = [...(root.styleSheets ?? []), ...(root.adoptedStyleSheets ?? [])];
    const signature = sheets.flatMap(signatureOf);
    const last = known.get(root);
    if (last?.signature.length === signature.length && signature.every((x, i) => x === last.signature[i])) {
      index = last.index;
    } else {
      index = { generating: new Map(), pointing: new Map(), reacting: new Map(), opaque: false };
      for (const sheet of sheets) noteRules(index, rulesOf(sheet));
      known.set(root, { signature, index });
    }
    checked.set(root, index);
    return index;
  }

  /** @param {Element} element */
  function keysOf(element) {
    const keys = ["*", element.localName];
    const [id, classes] = [element.getAttribute("id"), element.getAttribute("class")];
    if (id) keys.push(`#${id}`);
    if (classes) for (const name of classes.split(/\s+/)) keys.push(`.${name}`);
    return keys;
  }

  /** @param {Element} element @param {Selectors} selectors @param {string[]} keys */
  function matching(element, selectors, keys) {
    let found = NONE;
    for (const key of keys)
      for (const selector of selectors.get(key) ?? NONE)
        if (fits(element, selector)) found = [...found, selector];
    return found;
  }

  /** A sheet may hold selectors that mean nothing outside it. @param {Element} element @param {string} selector */
  function fits(element, selector) {
    try {
      return element.matches(selector);
    } catch {
      return false;
    }
  }

  /** `generators` is a number for the rules that put text before or after an element, or 0. @param {Element} element */
  function traitsOf(element) {
    const { generating, pointing } = indexFor(element);
    const keys = generating.size || pointing.size ? keysOf(element) : NONE;
    let generators = 0;
    for (const selector of matching(element, generating, keys))
      for (const letter of selector) generators = ((generators * 31 + letter.charCodeAt(0)) % 999_983) + 1;
    return { generators, pointsOnHover: matching(element, pointing, keys).length > 0 };
  }

  /** Whether rules that were not read may apply: another origin's, or a shadow tree's. @param {Element} element */
  const hasUnreadRules = (element) =>
    indexFor(element).opaque ||
    element.hasAttribute("part") ||
    element.localName.includes("-") ||
    !!element.parentElement?.localName.includes("-");

  return {
    traitsOf,
    hasUnreadRules,
    /** @param {Element} element */
    reactsToHover: (element) => matching(element, indexFor(element).reacting, keysOf(element)).length > 0,
    /** Call whenever the sheets may have changed. */
    recheck() {
      checked = new WeakMap();
    },
  };
})();
