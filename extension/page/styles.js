/** What CSS does to an element, beyond its computed style. */

/** What the style sheets say of an element that its computed style cannot, or only at a high price. */
const Sheets = (() => {
  /**
   * Selectors by the id, class or tag that they end in, so that an element is tried against few.
   * @typedef {{byKey: Map<string, string[]>, byKind: Map<string, string[]>, hasIds: boolean}} Selectors
   * @typedef {{generating: Selectors, pointing: Selectors, reacting: Selectors, opaque: boolean, size: number}} Index
   * @typedef {(selectors: string, style: CSSStyleDeclaration) => void} RuleReader
   */
  const HOVER = /(?<!\\):hover(?![\w-])/g;
  /** @type {string[]} */
  const NONE = [];
  const MAX_KINDS = 5000;
  const PSEUDO_ELEMENT = /::(?:before|after)$/;
  /** A function, such as `var()`, may stand for any value. */
  const MAY_HIDE = /(^|[ ;])(display|(content-)?visibility|all):[^;]*(none|hidden|collapse|revert|\()/;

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

  /** @returns {Selectors} */
  const noSelectors = () => ({ byKey: new Map(), byKind: new Map(), hasIds: false });

  /** @param {Selectors} selectors @param {string} selector */
  function add(selectors, selector) {
    const subject = subjectOf(selector);
    const skeleton = skeletonOf(subject);
    const found = /[.#][^.#:|]+/.exec(skeleton) ?? /^[a-z][\w-]*/.exec(skeleton);
    const written = found ? subject.slice(found.index, found.index + found[0].length) : "*";
    const key = /\\[0-9a-f]/.test(written) ? "*" : written.replace(/\\(.)/g, "$1");
    if (!selectors.byKey.get(key)?.push(selector)) selectors.byKey.set(key, [selector]);
    selectors.hasIds ||= key.startsWith("#");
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

  /**
   * Returns whether all could be read.
   * @param {CSSRuleList | null} rules @param {RuleReader} read @param {string} outer The selector that they nest in.
   */
  function readRules(rules, read, outer = "") {
    let isWhole = !!rules;
    /** @param {CSSRuleList | null} inner @param {string} selector */
    const descend = (inner, selector) => (isWhole = readRules(inner, read, selector) && isWhole);
    for (const rule of rules ?? []) {
      if (rule instanceof CSSStyleRule) {
        const list = outer ? rule.selectorText.replaceAll("&", `:is(${outer})`) : rule.selectorText;
        read(list, rule.style);
        if (rule.cssRules.length) descend(rule.cssRules, list);
      } else if (rule instanceof CSSImportRule) descend(rulesOf(rule.styleSheet), "");
      else if (rule instanceof CSSScopeRule) isWhole = false;
      else if (rule instanceof CSSGroupingRule) descend(rule.cssRules, outer);
      else if (rule instanceof CSSNestedDeclarations) read(outer, rule.style);
    }
    return isWhole;
  }

  /** @param {Document | ShadowRoot} root */
  const sheetsOf = (root) => [...(root.styleSheets ?? []), ...(root.adoptedStyleSheets ?? [])];

  /** @param {Document | ShadowRoot} root @param {RuleReader} read */
  const readSheets = (root, read) =>
    !sheetsOf(root).filter((sheet) => !readRules(rulesOf(sheet), read)).length;

  /** @param {Document | ShadowRoot} root */
  function makeIndex(root) {
    /** @type {Index} */
    const index = {
      generating: noSelectors(),
      pointing: noSelectors(),
      reacting: noSelectors(),
      opaque: false,
      size: 0,
    };
    index.opaque = !readSheets(root, (list, style) => {
      index.size++;
      noteRule(index, list, style);
    });
    return index;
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
    const signature = sheetsOf(root).flatMap(signatureOf);
    const last = known.get(root);
    if (last?.signature.length === signature.length && signature.every((x, i) => x === last.signature[i])) {
      index = last.index;
    } else {
      index = makeIndex(root);
      known.set(root, { signature, index });
    }
    checked.set(root, index);
    return index;
  }

  /** An element's tag and classes, which a page repeats many times. @param {Element} element */
  const kindOf = (element) => `${element.localName} ${element.getAttribute("class") ?? ""}`;

  /** Those that could fit, but for those that end in an id. @param {string} kind @param {Selectors} selectors */
  function candidatesFor(kind, { byKey, byKind }) {
    let found = byKind.get(kind);
    if (!found) {
      const [tag, ...classes] = kind.split(/\s+/);
      found = ["*", tag, ...classes.map((name) => `.${name}`)].flatMap((key) => byKey.get(key) ?? NONE);
      if (byKind.size < MAX_KINDS) byKind.set(kind, found);
    }
    return found;
  }

  /** @param {Element} element @param {Selectors} selectors */
  function matching(element, selectors, kind = kindOf(element)) {
    if (!selectors.byKey.size) return NONE;
    const own = selectors.hasIds && selectors.byKey.get(`#${element.getAttribute("id")}`);
    const candidates = own ? [...candidatesFor(kind, selectors), ...own] : candidatesFor(kind, selectors);
    return candidates.length ? candidates.filter((selector) => fits(element, selector)) : NONE;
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
    const kind = generating.byKey.size || pointing.byKey.size ? kindOf(element) : "";
    let generators = 0;
    for (const selector of matching(element, generating, kind))
      for (const letter of selector) generators = ((generators * 31 + letter.charCodeAt(0)) % 999_983) + 1;
    return { generators, pointsOnHover: matching(element, pointing, kind).length > 0 };
  }

  /** Whether rules that were not read may apply: another origin's, or a shadow tree's. @param {Element} element */
  const hasUnreadRules = (element) =>
    indexFor(element).opaque ||
    element.hasAttribute("part") ||
    element.localName.includes("-") ||
    !!element.parentElement?.localName.includes("-");

  /**
   * The elements of the document that a rule hides, or would hide under some condition. The rules are read anew,
   * since a script can edit one unseen. Null if some cannot be read, or if there are more than `most`.
   * @param {number} most
   */
  function hiddenByRules(most) {
    const { opaque, size } = indexFor(document.documentElement);
    if (opaque || size > most) return null;
    /** @type {Set<string>} */
    const selectors = new Set();
    const isWhole = readSheets(document, (list, style) => {
      if (MAY_HIDE.test(style.cssText)) for (const selector of split(list)) selectors.add(selector);
    });
    try {
      return isWhole ? [...selectors].flatMap((selector) => [...document.querySelectorAll(selector)]) : null;
    } catch {
      return null;
    }
  }

  return {
    hiddenByRules,
    traitsOf,
    hasUnreadRules,
    /** Another object once the rules for an element have changed. @type {(element: Element) => object} */
    stampOf: indexFor,
    /** @param {Element} element */
    reactsToHover: (element) => matching(element, indexFor(element).reacting).length > 0,
    /** Call whenever the sheets may have changed. */
    recheck() {
      checked = new WeakMap();
    },
  };
})();

/** The text that CSS adds to an element, or changes in it. */
const Generated = (() => {
  const TOKENS = /(?:url|image-set|counters?)\((?:"(?:[^"\\]|\\.)*"|[^)])*\)|"(?:[^"\\]|\\.)*"|\/|\w+-quote/g;
  /** @type {Record<string, string>} */
  const QUOTES = { "open-quote": "“", "close-quote": "”" };
  /** Counting replays the page's styles up to the element, so it is given up on a long page. */
  const MAX_COUNTED = 2000;

  /** @param {string} name @param {number} value @param {CSSStyleDeclaration} style */
  function counted(name, value, style) {
    /** @param {string} setting Such as "chapter 1 figure 0". */
    const amount = (setting) => {
      const words = setting.split(" ");
      return words.includes(name) ? Number(words[words.indexOf(name) + 1]) : null;
    };
    return (
      amount(style.counterSet) ??
      (amount(style.counterReset) ?? value) + (amount(style.counterIncrement) ?? 0)
    );
  }

  /** Takes a counter to have one scope. @param {string} name @param {Element} element @param {string} pseudo */
  function counterAt(name, element, pseudo) {
    const all = /** @type {Document} */ (element.getRootNode()).querySelectorAll("*");
    if (all.length > MAX_COUNTED) return "";
    let value = 0;
    for (const other of all) {
      for (const part of other === element && pseudo === "::after"
        ? ["", "::before", pseudo]
        : ["", "::before"])
        value = counted(name, value, getComputedStyle(other, part));
      if (other === element) break;
    }
    return String(value);
  }

  /** @param {string} text @param {string} transform */
  function transformed(text, transform) {
    if (transform === "uppercase") return text.toUpperCase();
    if (transform === "lowercase") return text.toLowerCase();
    return transform === "capitalize"
      ? text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, (c) => c.toUpperCase())
      : text;
  }

  /** @param {Element} element @param {"::before" | "::after"} pseudo */
  function textAt(element, pseudo) {
    const style = getComputedStyle(element, pseudo);
    /** @type {string[]} */
    const tokens = style.content.match(TOKENS) ?? [];
    if (!tokens.length || style.display === "none" || style.visibility !== "visible") return "";
    const alternative = tokens.indexOf("/");
    const parts = tokens.slice(alternative + 1).map((token) => {
      if (token.startsWith('"')) return token.slice(1, -1).replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1");
      const counter = alternative >= 0 && /^counters?\(([^,)]+)/.exec(token);
      return counter ? counterAt(counter[1], element, pseudo) : (QUOTES[token] ?? "");
    });
    const text = parts.join("");
    if (alternative >= 0) return text && ` ${text} `;
    const shown = transformed(text, style.textTransform);
    return style.display === "inline" || !shown ? shown : ` ${shown} `;
  }

  /** What comes before an element's content, and what after. @param {Element} element */
  const around = (element) =>
    element.localName === "q" || Sheets.hasUnreadRules(element) || Sheets.traitsOf(element).generators
      ? [textAt(element, "::before"), textAt(element, "::after")]
      : ["", ""];

  return { around, transformed };
})();
