/** ARIA roles, explicit and implicit, after HTML-AAM. */
const Roles = (() => {
  /** @param {string} words */
  const setOf = (words) => new Set(words.trim().split(/\s+/));

  const WIDGETS = setOf(`button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option
    radio searchbox slider spinbutton switch tab textbox treeitem`);
  const FIELDS = setOf("checkbox combobox listbox radio searchbox slider spinbutton switch textbox");
  const KNOWN = setOf(`${[...WIDGETS].join(" ")} alert alertdialog application article banner blockquote
    caption cell code columnheader complementary contentinfo definition deletion dialog document emphasis feed
    figure form generic grid gridcell group heading image insertion list listitem log main mark marquee math
    menu menubar meter navigation none note paragraph progressbar radiogroup region row rowgroup rowheader
    scrollbar search sectionfooter sectionheader separator status strong subscript superscript table tablist tabpanel term time timer
    toolbar tooltip tree treegrid comment suggestion graphics-document graphics-object graphics-symbol`);
  /** With one of these an element cannot be presentational. */
  const GLOBAL_ATTRS = [
    ...setOf(`atomic braillelabel brailleroledescription busy controls current describedby description details
      flowto keyshortcuts live owns relevant roledescription`),
  ].map((name) => `aria-${name}`);
  const SECTIONS = "article, aside, nav, section, [role=article], [role=complementary], [role=navigation]";
  const PRESENTATIONAL = "[role=none], [role=presentation]";
  /** @type {Record<string, string>} */
  const SYNONYMS = { img: "image", presentation: "none", directory: "list" };

  const BY_TAG = new Map(
    `address:group article:article blockquote:blockquote button:button caption:caption code:code
    datalist:listbox dd:definition del:deletion details:group dfn:term dialog:dialog dir:list dt:term em:emphasis
    fieldset:group figure:figure form:form h1:heading h2:heading h3:heading h4:heading h5:heading h6:heading
    hgroup:group hr:separator ins:insertion main:main mark:mark math:math menu:list meter:meter
    nav:navigation ol:list optgroup:group option:option output:status p:paragraph progress:progressbar
    s:deletion search:search strong:strong sub:subscript sup:superscript table:table
    tbody:rowgroup textarea:textbox tfoot:rowgroup thead:rowgroup time:time tr:row ul:list`
      .split(/\s+/)
      .map((pair) => /** @type {[string, string]} */ (pair.split(":"))),
  );
  /** @type {Record<string, string>} */
  const BY_INPUT_TYPE = {
    button: "button",
    checkbox: "checkbox",
    file: "button",
    hidden: "none",
    image: "button",
    number: "spinbutton",
    radio: "radio",
    range: "slider",
    reset: "button",
    search: "searchbox",
    submit: "button",
  };

  /** For a tag whose role depends on nothing else. @param {string} tag */
  const ofTag = (tag) => BY_TAG.get(tag) ?? "generic";

  /** @param {Element} element */
  const hasAriaName = (element) =>
    !!element.getAttribute("aria-label")?.trim() ||
    (element.hasAttribute("aria-labelledby") && !!element.ariaLabelledByElements?.length);

  /** @param {Element} element */
  const isLabelled = (element) => hasAriaName(element) || !!element.getAttribute("title")?.trim();

  /** @param {Element} element */
  const mustBeExposed = (element) =>
    isFocusable(element) || hasAriaName(element) || GLOBAL_ATTRS.some((name) => element.hasAttribute(name));

  /** @param {Element} element */
  const opensDetails = (element) =>
    element.parentElement?.localName === "details" &&
    element.parentElement.querySelector(":scope > summary") === element;

  /** @param {Element} element @param {string} selector */
  const isInside = (element, selector) => !!element.parentElement?.closest(selector);

  /** @param {Element} element */
  const isEditingHost = (element) =>
    element instanceof HTMLElement &&
    element.hasAttribute("contenteditable") &&
    element.isContentEditable &&
    !element.parentElement?.isContentEditable;

  /** @param {HTMLInputElement} input */
  function inputRole(input) {
    const role = BY_INPUT_TYPE[input.type] ?? "textbox";
    return input.list && (role === "textbox" || role === "searchbox") ? "combobox" : role;
  }

  /** @param {Element} cell */
  function headerRole(cell) {
    const scope = cell.getAttribute("scope") ?? "";
    if (scope) return scope.startsWith("row") ? "rowheader" : "columnheader";
    const isBesideData = [...(cell.parentElement?.children ?? [])].some(
      (other) => other.localName === "td" && other.hasChildNodes(),
    );
    return isBesideData && !isInside(cell, "thead") ? "rowheader" : "columnheader";
  }

  /** A table's parts follow its role. @param {Element} part @returns {string} */
  function tablePartRole(part) {
    const table = part.closest("table");
    const whole = table?.hasAttribute("role") ? of(table) : "table";
    if (!/^(table|grid|treegrid)$/.test(whole)) return whole === "none" ? "none" : "generic";
    if (part.localName === "td") return whole === "table" ? "cell" : "gridcell";
    return part.localName === "th" ? headerRole(part) : ofTag(part.localName);
  }

  /** @param {Element} element */
  function implicitRole(element) {
    if (element instanceof HTMLInputElement) return inputRole(element);
    if (element instanceof HTMLSelectElement)
      return element.multiple || element.size > 1 ? "listbox" : "combobox";
    if (isEditingHost(element)) return "textbox";
    switch (element.localName) {
      case "a":
      case "area":
        return ["href", "xlink:href", "onclick"].some((name) => element.hasAttribute(name))
          ? "link"
          : "generic";
      case "img":
        return element.getAttribute("alt") === "" && !mustBeExposed(element) ? "none" : "image";
      case "svg":
        return "image";
      case "header":
      case "footer":
        if (isInside(element, `${SECTIONS}, main, [role=main]`)) return `section${element.localName}`;
        return element.localName === "header" ? "banner" : "contentinfo";
      case "aside":
        return isInside(element, SECTIONS) && !isLabelled(element) ? "generic" : "complementary";
      case "section":
        return isLabelled(element) ? "region" : "generic";
      case "summary":
        return opensDetails(element) ? "button" : "generic";
      case "li":
        return element.parentElement?.matches(PRESENTATIONAL) ? "none" : "listitem";
      case "thead":
      case "tbody":
      case "tfoot":
      case "tr":
      case "td":
      case "th":
        return tablePartRole(element);
      default:
        return ofTag(element.localName);
    }
  }

  /** @param {Element} element @returns {boolean} */
  function isFocusable(element) {
    if (element.hasAttribute("tabindex") || isEditingHost(element)) return true;
    if (element.localName === "a" || element.localName === "area") return element.hasAttribute("href");
    if (element instanceof HTMLInputElement) return element.type !== "hidden";
    return /^(button|select|textarea|summary|iframe)$/.test(element.localName);
  }

  /** @param {Element} element @returns {string} */
  function of(element) {
    for (const token of element.getAttribute("role")?.toLowerCase().split(/\s+/) ?? []) {
      const role = Object.hasOwn(SYNONYMS, token) ? SYNONYMS[token] : token;
      if (role === "none" && mustBeExposed(element)) break;
      if ((role === "region" || role === "form") && !isLabelled(element)) continue;
      if (KNOWN.has(role)) return role;
    }
    return implicitRole(element);
  }

  return { of, ofTag, isFocusable, isEditingHost, WIDGETS, FIELDS };
})();
