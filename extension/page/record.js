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
    SHADOW_HOST: 1 << 20,
    SPOKEN: 1 << 21,
    AUTOFILLED: 1 << 22,
    TERMINAL: 1 << 23,
    SURFACE: 1 << 24,
  };
  /** Parts of an element's look, but no flags: the bridge learns only what they imply. */
  const POINTER = 1 << 30;
  const OWN_POINTER = 1 << 29;
  const DOTTED = 1 << 28;
  const CROSSHAIR = 1 << 25;
  /** Above the bits lies a number for the rules that add text. */
  const GENERATORS = 2 ** 32;
  /** @type {Record<string, number>} */
  const TEXT_TRANSFORMS = { none: 0, uppercase: 1 << 26, lowercase: 2 << 26, capitalize: 3 << 26 };
  const FLAG_BITS = (1 << 25) - 1;

  /** @type {Map<string, number>} */
  const ARIA_STATES = new Map([
    ["aria-checked=true", Flag.CHECKED],
    ["aria-checked=mixed", Flag.MIXED],
    ["aria-selected=true", Flag.SELECTED],
    ["aria-expanded=true", Flag.EXPANDED],
    ["aria-expanded=false", Flag.COLLAPSED],
    ["aria-pressed=true", Flag.PRESSED],
    ["aria-pressed=mixed", Flag.MIXED],
    ["aria-required=true", Flag.REQUIRED],
    ["aria-readonly=true", Flag.READONLY],
    ["aria-invalid=true", Flag.INVALID],
    ["aria-modal=true", Flag.MODAL],
  ]);
  /** Elements on which the debugger has seen a listener for clicks. @type {WeakSet<Element>} */
  const listening = new WeakSet();
  const HANDLER_ATTRS = new Set("onclick onmousedown ondblclick ng-click data-action jsaction".split(" "));
  const DRAG_HANDLE = /(drag|draggable|sortable|resize|resizable)-handle/;
  const WHOLE_CONTROLS =
    "a[href], button, label, summary, [role=button], [role=link], [role=menuitem], [role=tab], [role=option]";
  /** These take the focus on behalf of the controls in them. */
  const CONTAINERS =
    /^(dialog|alertdialog|grid|list|main|menu|menubar|region|tablist|tabpanel|toolbar|tree)$/;
  const TEXT_INPUT = /^(text|search|email|url|tel|password|number)$/;
  /** Code and fallback markup are nothing that a person reads, and often hold tokens. */
  const TEXTLESS = /^(script|style|noscript|iframe)$/;
  const MARKUP_TAGS = new Set("span div p pre code em strong b i br ul ol dl dt dd".split(" "));
  const PLAIN_TAGS = new Set([...MARKUP_TAGS, ..."a li section table tbody tr td th".split(" ")]);
  const PLAIN_ATTRS = new Set(["class", "id", "href", "title"]);
  const NO_PART_OF_CHOICE = `[aria-hidden=true], button, select, textarea, svg, [role=button], [role=listbox],
    [role=menu], [role=tree], [role=grid], [role=dialog], [role=option]`;
  const MAX_DATA_URL = 200;

  /** A cursor is inherited, so an icon in a clickable row stands out only by its answer to the pointer. @param {Element} element */
  const hasOwnPointer = (element) =>
    element.localName !== "a" && Sheets.reactsToHover(element) && !element.closest(WHOLE_CONTROLS);

  /** What CSS alone decides about an element. @param {Element} element */
  function lookOf(element) {
    if (!Tree.isVisible(element) || Surfaces.drawnFor(element)) return 0;
    const style = getComputedStyle(element);
    const { pointsOnHover, generators } = Sheets.traitsOf(element);
    const { cursor } = style;
    const points = pointsOnHover || cursor === "pointer" || cursor === "grab" || cursor === "move";
    const bits =
      Flag.VISIBLE |
      (/^(inline|contents|ruby)/.test(style.display) ? 0 : Flag.BLOCK) |
      (style.opacity === "0" || Concealment.has(element) ? Flag.TRANSPARENT : 0) |
      (style.whiteSpaceCollapse === "collapse" ? 0 : Flag.PREFORMATTED) |
      (points ? POINTER | (hasOwnPointer(element) ? OWN_POINTER : 0) : 0) |
      (cursor === "crosshair" ? CROSSHAIR : 0) |
      (Secrets.isDotted(style) ? DOTTED : 0) |
      (TEXT_TRANSFORMS[style.textTransform] ?? 0);
    return bits + generators * GENERATORS;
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
    if (!/^(input|select|textarea)$/.test(element.localName))
      return Secrets.holdsOne(element) ? Flag.SECRET : 0;
    const field = /** @type {HTMLInputElement} */ (element);
    return (
      (field.checked ? Flag.CHECKED : 0) |
      (field.indeterminate ? Flag.MIXED : 0) |
      (field.readOnly ? Flag.READONLY : 0) |
      (field.required ? Flag.REQUIRED : 0) |
      (field.matches(":autofill") ? Flag.AUTOFILLED : 0) |
      (Secrets.holdsOne(field) ? Flag.SECRET : 0)
    );
  }

  /**
   * What a combobox that is no input shows, without its list.
   * @param {Element} part @param {string | null} listId @returns {string}
   */
  function chosenText(part, listId) {
    const style = getComputedStyle(part);
    if (Secrets.isDotted(style) || Secrets.covers(part)) return part.textContent?.trim() ? Secrets.MASK : "";
    const texts = Tree.childrenOf(part).map((child) => {
      if (!(child instanceof Element)) return child instanceof Text ? child.data : "";
      const isApart = child.id === listId || child.matches(NO_PART_OF_CHOICE) || !Tree.isVisible(child);
      return isApart ? "" : chosenText(child, listId);
    });
    return style.display === "inline" ? texts.join("") : ` ${texts.join("")} `;
  }

  /** @param {Element} element @returns {string | null} */
  function shownValue(element) {
    if (element instanceof HTMLSelectElement) {
      return [...element.selectedOptions].map((option) => option.label).join(", ");
    }
    if (element instanceof HTMLTextAreaElement) return Secrets.shownValue(element);
    if (element instanceof HTMLInputElement) {
      if (element.files) return [...element.files].map((file) => file.name).join(", ");
      return /^(checkbox|radio|button|submit|reset|image)$/.test(element.type)
        ? null
        : Secrets.shownValue(element);
    }
    if (Roles.isEditingHost(element) || Surfaces.inputOf(element)) {
      const text = Surfaces.inputOf(element)
        ? Editors.visibleText(element).text.trimEnd()
        : Editors.drawnText(element);
      return text && Secrets.holdsOne(element) ? Secrets.MASK : text;
    }
    if (element.role === "combobox") {
      return chosenText(element, element.getAttribute("aria-controls")).replace(/\s+/g, " ").trim() || null;
    }
    return element.getAttribute("aria-valuenow") ?? element.getAttribute("aria-valuetext");
  }

  /** @param {Element} element */
  function attributesOf(element) {
    /** @type {Record<string, string>} */
    const attrs = {};
    if (!element.hasAttributes()) return attrs;
    for (const name of element.getAttributeNames()) {
      // An object with no prototype would take this name, but is much slower to fill and to encode.
      if (name === "__proto__") Object.setPrototypeOf(attrs, null);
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
   * @param {Element} element @param {string} role @param {Record<string, string>} attrs
   * @param {number} look @param {number} parentLook
   */
  function actsAsControl(element, role, attrs, look, parentLook) {
    const invites =
      look & OWN_POINTER ||
      (look & POINTER && !(parentLook & POINTER)) ||
      // As over a port, from which a wire is drawn.
      (look & CROSSHAIR && !(parentLook & CROSSHAIR) && !element.firstElementChild) ||
      listening.has(element) ||
      attrs.draggable === "true" ||
      DRAG_HANDLE.test(attrs.class ?? "") ||
      (Number(attrs.tabindex) >= 0 && !CONTAINERS.test(role)) ||
      Object.keys(attrs).some((name) => HANDLER_ATTRS.has(name));
    if (role === "rowgroup") return false;
    // The parts of a button are pressed as the button.
    const isPart = invites && element.parentElement?.localName === "button";
    // A component listens on the parts of its own button too.
    const hasOwnListener = isPart && listening.has(element) && element.getRootNode() === document;
    if (isPart && !hasOwnListener && !("onclick" in attrs)) return false;
    if (!invites || element === document.body || element === document.documentElement) return false;
    return !(element instanceof HTMLLabelElement && element.control) && !Surfaces.isWrapper(element);
  }

  /**
   * Most of a long page is this, and none of the questions in `describe` need be put to it.
   * @param {Element} element @param {string} tag @param {Record<string, string>} attrs @param {number} look
   */
  function isMereMarkup(element, tag, attrs, look) {
    if (!MARKUP_TAGS.has(tag) || look & (POINTER | CROSSHAIR)) return false;
    for (const name in attrs) if (name !== "class" && name !== "id" && name !== "style") return false;
    return !listening.has(element) && !DRAG_HANDLE.test(attrs.class ?? "") && !Secrets.holdsOne(element);
  }

  /** Whether neither the browser's own rules nor an attribute can hide it. @param {string} tag @param {Record<string, string>} attrs */
  function isPlain(tag, attrs) {
    for (const name in attrs) if (!PLAIN_ATTRS.has(name)) return false;
    return PLAIN_TAGS.has(tag);
  }

  /**
   * An editor's surface has the name and the states of its hidden input.
   * @param {Element} surface @param {Element} input @param {number} look @returns {Description}
   */
  function describeSurface(surface, input, look) {
    const states =
      (nativeStates(input) & (Flag.READONLY | Flag.REQUIRED)) |
      (input.ariaReadOnly === "true" ? Flag.READONLY : 0) |
      (isDisabled(input) ? Flag.DISABLED : Flag.FOCUSABLE) |
      (Surfaces.isTerminal(surface) ? Flag.TERMINAL : 0) |
      (Secrets.holdsOne(surface) ? Flag.SECRET : 0);
    return {
      role: "textbox",
      name:
        Surfaces.steadyName(input, Names.of(input, true, false).name) || Names.of(surface, true, false).name,
      flags: (look & FLAG_BITS) | states | Flag.INTERACTIVE | Flag.FIELD | Flag.EDITABLE | Flag.SURFACE,
      attrs: attributesOf(surface),
      value: shownValue(surface),
      readsContent: true,
      volatile: true,
    };
  }

  /**
   * @param {Element} element @param {number} look @param {number} parentLook
   * @returns {Description}
   */
  function describe(element, look, parentLook) {
    const hiddenInput = Surfaces.inputOf(element);
    if (hiddenInput) return describeSurface(element, hiddenInput, look);
    const tag = element.localName;
    const isStoodFor = !look && !!Surfaces.drawnFor(element);
    const attrs = isStoodFor ? {} : attributesOf(element);
    if (isStoodFor || isMereMarkup(element, tag, attrs, look)) {
      const flags = look & FLAG_BITS;
      return {
        role: isStoodFor ? "none" : Roles.ofTag(tag),
        name: "",
        flags,
        attrs,
        value: null,
        readsContent: false,
        volatile: false,
      };
    }
    const role = Roles.of(element);
    const isWidget = Roles.WIDGETS.has(role);
    const isControl = isWidget || actsAsControl(element, role, attrs, look, parentLook);
    const isField = Roles.FIELDS.has(role) || (tag === "input" && attrs.type === "file");
    let flags = (look & FLAG_BITS) | nativeStates(element);
    let hasAria = false;
    for (const name in attrs) {
      if (!name.startsWith("aria-")) continue;
      hasAria = true;
      flags |= ARIA_STATES.get(`${name}=${attrs[name]}`) ?? 0;
    }
    if (isControl) flags |= Flag.INTERACTIVE | (isDisabled(element) ? Flag.DISABLED : 0);
    const isLive = "aria-live" in attrs || /^(alert|status|log)$/.test(role);
    if (isLive && look & Flag.VISIBLE && Concealment.isOnlySpoken(element)) flags |= Flag.SPOKEN;
    if (isField) flags |= Flag.FIELD;
    if (isField && (isTextField(element) || Roles.isEditingHost(element))) flags |= Flag.EDITABLE;
    if (!(flags & Flag.DISABLED) && Roles.isFocusable(element)) flags |= Flag.FOCUSABLE;

    const isCaptioned = !!Names.captionTagOf(element);
    const isFormPart = isField || /^(input|option|optgroup|output|button|meter|progress|dialog)$/.test(tag);
    const mayBeNamed =
      isControl || isCaptioned || isFormPart || hasAria || "title" in attrs || "alt" in attrs;
    // The bridge derives the name of a plain cell or row from its text.
    const fromContent =
      (Names.FROM_CONTENT.has(role) && tag !== "input") ||
      (isControl && /^(generic|none|listitem|cell|gridcell)$/.test(role)) ||
      ("title" in attrs && /^(cell|gridcell)$/.test(role));
    const isNamed = fromContent || (mayBeNamed && (role !== "none" || isControl));
    const named = isNamed ? Names.of(element, !!(look & Flag.VISIBLE), fromContent) : null;
    return {
      role,
      name: named?.name ?? "",
      flags,
      attrs,
      value: isFormPart || hasAria ? shownValue(element) : null,
      readsContent: fromContent || isCaptioned,
      volatile:
        (isFormPart && (tag !== "button" || "id" in attrs)) ||
        "aria-labelledby" in attrs ||
        !!named?.volatile,
    };
  }

  /** @param {string} tag @param {Entry} entry @param {string} text */
  function textRun(tag, { element, look, isSecret }, text) {
    if (TEXTLESS.test(tag) || (!look && Surfaces.drawnFor(element))) return "";
    if ((isSecret || look & DOTTED) && text.trim()) return Secrets.MASK;
    return look & Flag.PREFORMATTED ? text : text.replace(/[ \t\r\n\f]{2,}|[\t\r\n\f]/g, " ");
  }

  return {
    listening,
    Flag,
    attributesOf,
    lookOf,
    isPlain,
    describe,
    textRun,
    shownValue,
    isTextField,
    isDisabled,
  };
})();
