/** Describes one element for the inventory. */
const Records = (() => {
  /** The same bits as in bridge/tabwarden/page/element.py. */
  const Flag = {
    VISIBLE: 1 << 0,
    BLOCK: 1 << 1,
    TRANSPARENT: 1 << 2,
    PREFORMATTED: 1 << 3,
    INTERACTIVE: 1 << 4,
    FOCUSABLE: 1 << 5,
    FIELD: 1 << 6,
    EDITABLE: 1 << 7,
    SECRET: 1 << 8,
    DISABLED: 1 << 9,
    READONLY: 1 << 10,
    CHECKED: 1 << 11,
    MIXED: 1 << 12,
    SELECTED: 1 << 13,
    EXPANDED: 1 << 14,
    COLLAPSED: 1 << 15,
    PRESSED: 1 << 16,
    REQUIRED: 1 << 17,
    INVALID: 1 << 18,
    MODAL: 1 << 19,
  };
  /** Part of an element's look, but no flag: the bridge learns only what it implies. */
  const POINTER = 1 << 30;

  /** @type {Map<string, number>} */
  const ARIA_STATES = new Map([
    ["aria-checked=true", Flag.CHECKED],
    ["aria-checked=mixed", Flag.MIXED],
    ["aria-selected=true", Flag.SELECTED],
    ["aria-expanded=true", Flag.EXPANDED],
    ["aria-expanded=false", Flag.COLLAPSED],
    ["aria-pressed=true", Flag.PRESSED],
    ["aria-required=true", Flag.REQUIRED],
    ["aria-readonly=true", Flag.READONLY],
    ["aria-invalid=true", Flag.INVALID],
    ["aria-modal=true", Flag.MODAL],
  ]);
  const HANDLER_ATTRS = ["onclick", "onmousedown", "ondblclick", "ng-click", "data-action", "jsaction"];
  const TEXT_INPUT = /^(text|search|email|url|tel|password|number)$/;
  /** Code and fallback markup are nothing that a person reads, and often hold tokens. */
  const TEXTLESS = /^(script|style|noscript|iframe)$/;
  const MAX_DATA_URL = 200;

  /** What CSS alone decides about an element. @param {Element} element */
  function lookOf(element) {
    if (!Tree.isVisible(element)) return 0;
    const style = getComputedStyle(element);
    return (
      Flag.VISIBLE |
      (/^(inline|contents|ruby)/.test(style.display) ? 0 : Flag.BLOCK) |
      (style.opacity === "0" ? Flag.TRANSPARENT : 0) |
      (style.whiteSpaceCollapse === "collapse" ? 0 : Flag.PREFORMATTED) |
      (style.cursor === "pointer" ? POINTER : 0)
    );
  }

  /** @param {Element} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
  const isTextField = (element) =>
    element instanceof HTMLTextAreaElement ||
    (element instanceof HTMLInputElement && TEXT_INPUT.test(element.type));

  /** @param {Element} element */
  const isDisabled = (element) => element.matches(":disabled") || !!element.closest('[aria-disabled="true"]');

  /** @param {Element} element */
  function nativeStates(element) {
    if (element instanceof HTMLOptionElement) return element.selected ? Flag.SELECTED : 0;
    if (element instanceof HTMLDialogElement) return element.matches(":modal") ? Flag.MODAL : 0;
    if (element.localName === "summary") {
      return element.parentElement?.hasAttribute("open") ? Flag.EXPANDED : Flag.COLLAPSED;
    }
    if (!/^(input|select|textarea)$/.test(element.localName)) return 0;
    const field = /** @type {HTMLInputElement} */ (element);
    return (
      (field.checked ? Flag.CHECKED : 0) |
      (field.indeterminate ? Flag.MIXED : 0) |
      (field.readOnly ? Flag.READONLY : 0) |
      (field.required ? Flag.REQUIRED : 0) |
      (Secrets.holdsOne(field) ? Flag.SECRET : 0)
    );
  }

  /** An editor's text as its user sees it: a line for each block. @param {Node} node @returns {string} */
  function editorText(node) {
    if (node instanceof Text) return node.data.replaceAll("\u00a0", " ").replace(/[\u200b\ufeff]/g, "");
    if (!(node instanceof Element) || node.ariaHidden === "true") return "";
    if (node.localName === "br") return node.nextSibling ? "\n" : "";
    let text = "";
    let afterBlock = false;
    for (const child of node.childNodes) {
      const isBlock = child instanceof Element && !!(lookOf(child) & Flag.BLOCK);
      const part = editorText(child);
      if (!isBlock && !part.trim() && (afterBlock || (!text && child instanceof Text))) continue;
      text += (afterBlock || (isBlock && text) ? "\n" : "") + part;
      afterBlock = isBlock;
    }
    return text;
  }

  /** @param {Element} element @returns {string | null} */
  function shownValue(element) {
    if (element instanceof HTMLSelectElement) {
      return [...element.selectedOptions].map((option) => option.label).join(", ");
    }
    if (element instanceof HTMLTextAreaElement) return element.value;
    if (element instanceof HTMLInputElement) {
      if (element.files) return [...element.files].map((file) => file.name).join(", ");
      return /^(checkbox|radio|button|submit|reset|image)$/.test(element.type)
        ? null
        : Secrets.shownValue(element);
    }
    if (Roles.isEditingHost(element)) return editorText(element);
    return element.getAttribute("aria-valuenow") ?? element.getAttribute("aria-valuetext");
  }

  /** @param {Element} element */
  function attributesOf(element) {
    /** @type {Record<string, string>} */
    const attrs = Object.create(null);
    for (const name of element.getAttributeNames()) {
      const value = element.getAttribute(name) ?? "";
      attrs[name] =
        value.length > MAX_DATA_URL && value.startsWith("data:") ? `${value.slice(0, MAX_DATA_URL)}…` : value;
    }
    if (Secrets.holdsOne(element)) {
      const { value } = /** @type {HTMLInputElement} */ (element);
      for (const name of Object.keys(attrs)) {
        const copiesIt = name === "value" || (name.startsWith("data-") && attrs[name] === value);
        if (copiesIt && attrs[name]) attrs[name] = Secrets.MASK;
      }
    }
    return attrs;
  }

  /**
   * Whether an element with no widget role behaves as a control, as a div with a click handler does.
   * @param {Element} element @param {Record<string, string>} attrs @param {number} look @param {number} parentLook
   */
  function actsAsControl(element, attrs, look, parentLook) {
    if (element === document.body || element === document.documentElement) return false;
    if (element instanceof HTMLLabelElement && element.control) return false;
    if (look & POINTER && !(parentLook & POINTER)) return true;
    return (
      attrs.draggable === "true" || Number(attrs.tabindex) >= 0 || HANDLER_ATTRS.some((name) => name in attrs)
    );
  }

  /**
   * @param {Element} element @param {number} look @param {number} parentLook
   * @returns {Description}
   */
  function describe(element, look, parentLook) {
    const attrs = attributesOf(element);
    const role = Roles.of(element);
    const tag = element.localName;
    const isWidget = Roles.WIDGETS.has(role);
    const isControl = isWidget || actsAsControl(element, attrs, look, parentLook);
    const isField = Roles.FIELDS.has(role) || (tag === "input" && attrs.type === "file");
    let flags = (look & ~POINTER) | nativeStates(element);
    let hasAria = false;
    for (const name in attrs) {
      if (!name.startsWith("aria-")) continue;
      hasAria = true;
      flags |= ARIA_STATES.get(`${name}=${attrs[name]}`) ?? 0;
    }
    if (isControl) flags |= Flag.INTERACTIVE | (isDisabled(element) ? Flag.DISABLED : 0);
    if (isField) flags |= Flag.FIELD;
    if (isField && (isTextField(element) || Roles.isEditingHost(element))) flags |= Flag.EDITABLE;
    if (!(flags & Flag.DISABLED) && Roles.isFocusable(element)) flags |= Flag.FOCUSABLE;

    const fromContent =
      Names.FROM_CONTENT.has(role) || (isControl && /^(generic|listitem|cell|gridcell)$/.test(role));
    const isCaptioned = Object.hasOwn(Names.CAPTIONS, tag);
    const mayHaveName =
      fromContent || isControl || isCaptioned || hasAria || "title" in attrs || "alt" in attrs;
    const isFormPart = isField || /^(input|option|optgroup|output|button|meter|progress|dialog)$/.test(tag);
    return {
      role,
      name: mayHaveName || isFormPart ? Names.of(element, !!(look & Flag.VISIBLE), fromContent) : "",
      flags,
      attrs,
      value: isFormPart || hasAria ? shownValue(element) : null,
      readsContent: fromContent || isCaptioned,
      volatile: (isFormPart && (tag !== "button" || "id" in attrs)) || "aria-labelledby" in attrs,
    };
  }

  /** @param {Element} element @param {number} look @param {string} text */
  function textRun(element, look, text) {
    if (TEXTLESS.test(element.localName)) return "";
    return look & Flag.PREFORMATTED ? text : text.replace(/[ \t\r\n\f]+/g, " ");
  }

  return { Flag, lookOf, describe, textRun, shownValue, isTextField, isDisabled };
})();
