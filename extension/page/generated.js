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
