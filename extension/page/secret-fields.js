/** Tells a field that is meant for a secret, by its names, the words around it and its look. */
const SecretFields = (() => {
  const { WORD_GAP, AUTOCOMPLETE, USER_NAME, ENDING, FRAGMENTS, UNLESS, PROSE } = SecretTable;
  const { PIN, PIN_CODE, POSTAL, ADDRESS_PART, NO_CODE, DOTS_FONT } = SecretTable;
  const [FEWEST_BOXES, MOST_BOXES] = [4, 10];
  const MAX_FIELDS_AROUND = 60;
  const WIDEST_BOX = 72;
  /** How many wrappers may lie between a field and its caption or its row. */
  const MAX_CLIMB = 4;
  const FIELDS = "input:not([type=hidden]), textarea, select, [contenteditable]";
  const TYPED = /^(text|tel|number|search|email|url)$/;
  const FLAG = /^(true|false|on|off|yes|no|[01])$/i;
  const REPEATED = / (confirm\w*|again|repeat|value|hidden|field|input|plain)$/i;
  const WORD = /\p{L}{3}|[\p{sc=Han}\p{sc=Hangul}]/u;

  /** What is known for as long as the page cannot change: until this script next waits. @type {Map<Function, Map<unknown, any>> | null} */
  let memos = null;

  /** What follows from the markup alone lasts until that changes. */
  let lasting = { stamp: -1, memos: /** @type {Map<Function, WeakMap<Node, any>>} */ (new Map()) };

  function currentMemos() {
    if (!memos) {
      memos = new Map();
      Names.forgetLabels();
      queueMicrotask(() => (memos = null));
      const stamp = Changes.markupStamp();
      if (stamp !== lasting.stamp) lasting = { stamp, memos: new Map() };
    }
    return memos;
  }

  /** @template K, V @param {(key: K) => V} compute @returns {(key: K) => V} */
  const memoized = (compute) => (key) => {
    const known = currentMemos().get(compute) ?? currentMemos().set(compute, new Map()).get(compute);
    if (!known?.has(key)) known?.set(key, compute(key));
    return known?.get(key);
  };

  /** @template {Node} K @template V @param {(node: K) => V} compute @returns {(node: K) => V} */
  function fromMarkup(compute) {
    const briefly = memoized(compute);
    return (node) => {
      currentMemos();
      const known = lasting.memos.get(compute) ?? lasting.memos.set(compute, new WeakMap()).get(compute);
      if (known?.has(node)) return known.get(node);
      if (!Changes.isObserved(node)) return briefly(node);
      return known?.set(node, compute(node)).get(node);
    };
  }

  const fieldsIn = fromMarkup((/** @type {Element | ShadowRoot} */ scope) =>
    scope.firstElementChild ? [...scope.querySelectorAll(FIELDS)] : [],
  );
  /** @param {Node} node */
  const parentOf = (node) =>
    node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentElement;
  /** @param {Element} field @param {string[]} names */
  const attributes = (field, ...names) =>
    /** @type {string[]} */ (names.map((name) => field.getAttribute(name)).filter(Boolean));
  /** @param {string} text */
  const wordsOf = (text) => text.replace(WORD_GAP, " ").trim();

  /** A component gives its inner field the names that were written on it. @param {Element} field */
  function componentOf(field) {
    const root = field.getRootNode();
    return root instanceof ShadowRoot && fieldsIn(root).length === 1 ? root.host : null;
  }

  /** @param {(owner: Element) => string[]} read @returns {(field: Element) => string[]} */
  const withComponent = (read) => (field) => {
    const component = componentOf(field);
    return component ? read(field).concat(read(component)) : read(field);
  };

  const namesOf = withComponent((owner) => attributes(owner, "name", "id"));
  /** @param {Element} field */
  const hintsOf = (field) =>
    attributes(field, "placeholder", "aria-placeholder", "data-placeholder", "title");
  const labelsOf = withComponent((owner) => {
    const labels = attributes(owner, "aria-label", "label");
    for (const label of Names.labelsOf(owner)) labels.push(label.textContent ?? "");
    if (owner.hasAttribute("aria-labelledby"))
      labels.push((owner.ariaLabelledByElements ?? []).map((label) => label.textContent).join(" "));
    return labels;
  });

  /** Null if another field comes first. @param {Node} start @param {"previousSibling" | "nextSibling"} way */
  function textTowards(start, way) {
    for (let [node, left] = [start[way], 8]; node && left--; node = node[way]) {
      if (node instanceof Element && (node.matches(FIELDS) || fieldsIn(node).length)) return null;
      const isText =
        node instanceof Element ? !node.matches("a, button, script, style") : node instanceof Text;
      const text = (isText && node.textContent?.trim()) || "";
      if (/\p{L}/u.test(text)) return text;
    }
    return "";
  }

  /** What a person would take for its label: the words before it, after it in its wrapper, or over its column. @param {Element} start */
  function captionsOf(start) {
    let after = "";
    for (let [node, left] = [start, MAX_CLIMB]; left--; ) {
      const [before, parent] = [textTowards(node, "previousSibling"), parentOf(node)];
      const heading =
        node instanceof HTMLTableCellElement && node.closest("table")?.rows[0]?.cells[node.cellIndex];
      if (heading && heading.localName === "th") return [before ?? "", after, heading.textContent ?? ""];
      if (before || !parent || fieldsIn(parent).length > 1) return [before ?? "", after];
      if (parent !== document.body) after ||= textTowards(node, "nextSibling") ?? "";
      node = parent;
    }
    return [after];
  }

  /** In India a PIN code is a postcode. @param {Element} field @param {string} text */
  function isPostcode(field, text) {
    const own = [text, ...namesOf(field), ...hintsOf(field), ...attributes(field, "autocomplete")];
    if (own.some((part) => POSTAL.test(wordsOf(part)))) return true;
    if (!own.some((part) => PIN_CODE.test(wordsOf(part)))) return false;
    let scope = parentOf(field);
    while (scope && fieldsIn(scope).length < 2) scope = parentOf(scope);
    const [fields, place] = [scope ? fieldsIn(scope) : [], scope ? fieldsIn(scope).indexOf(field) : 0];
    return fields
      .slice(Math.max(place - 2, 0), place + 3)
      .flatMap((other) => [...namesOf(other), ...labelsOf(other), ...hintsOf(other), ...captionsOf(other)])
      .some((part) => ADDRESS_PART.test(wordsOf(part)));
  }

  /** @param {Element} field @param {string} text */
  function saysSecret(field, text) {
    // What is in brackets describes the value: "Password (minimum length 8)".
    const isSecret = Secrets.isSecretName(text) || Secrets.isSecretName(text.replace(/\([^()]*\)/g, ""));
    if (!/pin/i.test(text) || (isSecret && Secrets.isSecretName(text.replace(/pin/gi, "")))) return isSecret;
    const isPin = (PIN.test(text) || PIN_CODE.test(wordsOf(text))) && !UNLESS.test(wordsOf(text));
    return (isSecret || isPin) && !isPostcode(field, text);
  }

  /** Words that may be there for another reason count only if they say little else. @param {Element} field @param {string} text @param {number} longest */
  const captionsSecret = (field, text, longest) =>
    text.trim().length <= longest && saysSecret(field, text) && !PROSE.test(wordsOf(text));

  /** For what is never typed, or mostly holds prose: `password`, but not `password_step`. @param {string} name */
  function endsAsSecret(name) {
    const words = wordsOf(name).replace(REPEATED, "");
    return ENDING.test(words) || (FRAGMENTS.test(name) && !UNLESS.test(words));
  }

  const isCalledSecret = fromMarkup((/** @type {Element} */ field) => {
    const isOneLine = field instanceof HTMLInputElement;
    const [names, labels, hints] = [namesOf(field), labelsOf(field), hintsOf(field)];
    const isCalled = isOneLine
      ? [...names, ...labels, ...hints].some((text) => saysSecret(field, text))
      : names.some(endsAsSecret) || [...labels, ...hints].some((text) => captionsSecret(field, text, 40));
    if (isCalled || labels.some((label) => /\p{L}/u.test(label))) return isCalled;
    if ([...names, ...hints].some((text) => USER_NAME.test(text) || /search/i.test(text))) return false;
    return captionsOf(field).some((text) => captionsSecret(field, text, isOneLine ? 80 : 40));
  });

  /** Whether a font draws every character alike. */
  const drawsDots = memoized((/** @type {string} */ family) => {
    if (DOTS_FONT.test(family)) return true;
    const context = document.fonts.size ? new OffscreenCanvas(1, 1).getContext("2d") : null;
    if (!context) return false;
    context.font = `40px ${family}`;
    const shapes = [..."iWg1"].map((letter) => {
      const box = context.measureText(letter);
      return `${box.width} ${box.actualBoundingBoxAscent} ${box.actualBoundingBoxDescent}`;
    });
    return new Set(shapes).size === 1;
  });

  /** @param {Element} field */
  function isDrawnAsDots(field) {
    const style = getComputedStyle(field);
    return Secrets.isDotted(style) || drawsDots(style.fontFamily);
  }

  /** Whether it takes one character, or is too narrow for more and has no name. @param {Element} field @returns {field is HTMLInputElement} */
  function isBox(field) {
    if (!(field instanceof HTMLInputElement) || !/^(text|tel|number|password)$/.test(field.type))
      return false;
    if (field.maxLength === 1 || field.size === 1 || field.max === "9") return true;
    if (/^(\\d|\[0-9\])(\{1\})?$/.test(field.pattern)) return true;
    if (field.maxLength > 1 || field.value.length > 1 || field.name || labelsOf(field).length) return false;
    return Number.parseFloat(getComputedStyle(field).width) <= WIDEST_BOX;
  }

  const boxesIn = memoized((/** @type {Element} */ scope) => fieldsIn(scope).filter(isBox));

  /** Those around a field that have enough fields for a code. A large grid is told by its size. */
  const possibleRows = fromMarkup((/** @type {Element} */ field) => {
    const rows = [];
    for (let [row, left] = [parentOf(field), MAX_CLIMB]; row && left--; row = parentOf(row)) {
      if (fieldsIn(row).length > MAX_FIELDS_AROUND) break;
      if (fieldsIn(row).length >= FEWEST_BOXES) rows.push(row);
    }
    return rows;
  });

  /** The row of boxes, one for each character, that a field is in. @param {Element} field */
  function rowOf(field) {
    const rows = possibleRows(field);
    const row = rows.length && isBox(field) && rows.find((row) => boxesIn(row).length >= FEWEST_BOXES);
    return row && boxesIn(row).length <= MOST_BOXES ? row : null;
  }

  /** Several rows with no words between them are a puzzle or a table. */
  const isGrid = memoized(
    (/** @type {Element} */ scope) =>
      [...scope.children].filter((child) => boxesIn(child).length).length >= 3 &&
      !WORD.test(scope.textContent ?? ""),
  );

  /** Any row of boxes is taken for a code, unless it says that it is something else. */
  const takesCode = memoized((/** @type {Element} */ row) => {
    const [boxes, around] = [boxesIn(row), parentOf(row)];
    const group = row.closest("fieldset, [role=group], [role=grid], table") ?? row;
    const said = [
      ...boxes.flatMap((box) => [
        ...namesOf(box),
        ...labelsOf(box),
        ...hintsOf(box),
        ...attributes(box, "autocomplete"),
      ]),
      ...[row, group].flatMap((scope) => [...labelsOf(scope), ...attributes(scope, "id", "class")]),
      group.querySelector(":scope > :is(legend, caption)")?.textContent ?? "",
      ...[boxes[0], row].map((start) => textTowards(start, "previousSibling") ?? ""),
    ];
    if (said.some((text) => captionsSecret(row, text, 80))) return true;
    if (said.some((text) => NO_CODE.test(wordsOf(text)))) return false;
    if (around && isGrid(around)) return false;
    const between = new Range();
    between.setStartAfter(boxes[0]);
    between.setEndBefore(boxes[boxes.length - 1]);
    // Slashes part a date, and words a column of separate questions.
    const parting = `${between}`.replace(/digit|character|code|\bof\b/gi, "");
    return !WORD.test(parting) && !/\/|\..*\./s.test(parting);
  });

  /** @param {Element} field @returns {HTMLInputElement[]} */
  function codeBoxes(field) {
    const row = field instanceof HTMLInputElement && rowOf(field);
    return row && takesCode(row) ? boxesIn(row) : [];
  }

  const judge = memoized((/** @type {Element} */ field) => {
    const isInput = field instanceof HTMLInputElement;
    if (isInput && field.type === "password") return true;
    if (AUTOCOMPLETE.test(field.getAttribute("autocomplete") ?? "")) return true;
    if (!isInput) return isCalledSecret(field) || isDrawnAsDots(field);
    if (field.type === "hidden") return !FLAG.test(field.value) && namesOf(field).some(endsAsSecret);
    if (!TYPED.test(field.type)) return false;
    const mayBeCalled = /^(text|tel|number)$/.test(field.type);
    return (mayBeCalled && isCalledSecret(field)) || isDrawnAsDots(field) || codeBoxes(field).length > 0;
  });

  /** Every element is asked, and its tag is much quicker to get than its class. @param {Element} element */
  function takesText(element) {
    const tag = element.localName;
    if (tag === "input" || tag === "textarea") return element instanceof HTMLElement;
    return (
      element.hasAttribute("contenteditable") && element instanceof HTMLElement && element.isContentEditable
    );
  }

  return {
    codeBoxes,
    /** @param {Element} element */ isMeantForOne: (element) => takesText(element) && judge(element),
  };
})();
