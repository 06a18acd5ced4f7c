/** Knows which fields hold a secret. Their values go to the worker's vault, and no further. */
const Secrets = (() => {
  const { MASK, WORD_GAP, WORDS, UNLESS, FRAGMENTS, USER_NAME, SHORTEST } = SecretTable;

  /** A field stays secret after "show password" turns it into plain text. @type {WeakSet<Element>} */
  const secret = new WeakSet();
  /** @type {WeakMap<Element, Map<string, number>>} */
  const revisions = new WeakMap();
  /** @type {WeakMap<Element, number>} */
  const slots = new WeakMap();
  let lastSlot = 0;
  const MAX_VERDICTS = 20_000;
  /** Every field is judged again at each sync, mostly by the same words. @type {Map<string, boolean>} */
  const verdicts = new Map();
  /** The secret fields that are neither an input nor a textarea. @type {Set<Element>} */
  const editors = new Set();

  /** @param {string | null | undefined} text Such as "cardNumber" or "card_number". */
  function isSecretName(text) {
    if (!text) return false;
    if (!verdicts.has(text)) {
      if (verdicts.size >= MAX_VERDICTS) verdicts.clear();
      const words = text.replace(WORD_GAP, " ").trim();
      const isListed = WORDS.test(words) || FRAGMENTS.test(text.replace(/\s+/g, " ").trim());
      verdicts.set(text, isListed && !UNLESS.test(words));
    }
    return !!verdicts.get(text);
  }

  /** @param {Element} element */
  function holdsOne(element) {
    // An editor's surface shows what its hidden input is given.
    const field = Surfaces.inputOf(element) ?? element;
    return secret.has(field) || (SecretFields.isMeantForOne(field) && !!secret.add(field));
  }

  /** @param {HTMLInputElement | HTMLTextAreaElement} field */
  const shownValue = (field) => (field.value && holdsOne(field) ? MASK : field.value);

  /** A number that changes with the value and says nothing about it. @param {Element} field @param {string} value */
  function revisionOf(field, value) {
    const known = revisions.get(field) ?? new Map([["", 0]]);
    if (!known.has(value)) revisions.set(field, known.set(value, known.size));
    return known.get(value);
  }

  /** Lets the vault tell a value that grows from a new one. @param {Element} field */
  function slotOf(field) {
    if (!slots.has(field)) slots.set(field, ++lastSlot);
    return slots.get(field) ?? 0;
  }

  /** To mask the user's name or the site's own address would only give the password away. @param {HTMLInputElement[]} fields */
  function publicWords(fields) {
    const loaded = URL.parse(performance.getEntriesByType("navigation")[0]?.name ?? "");
    const users = fields.filter(
      (field) =>
        /^(text|email)$/.test(field.type) &&
        !holdsOne(field) &&
        USER_NAME.test(`${field.name} ${field.id} ${field.autocomplete} ${field.ariaLabel}`),
    );
    return [...users.map((field) => field.value), ...(loaded?.pathname.split("/") ?? [])];
  }

  /** @returns {FieldSecret[]} */
  function report() {
    const fields = Inventory.fields();
    const filled = fields.filter((field) => field.value && holdsOne(field));
    const known = filled.length ? publicWords(fields) : [];
    const typed = filled.flatMap((field) => {
      const boxes = SecretFields.codeBoxes(field);
      const value = boxes.length ? boxes.map((box) => box.value).join("") : field.value;
      const sentAs = boxes.length ? "" : field.name || field.id;
      const whole = { slot: slotOf(boxes[0] ?? field), value, sentAs, isPublic: known.includes(value) };
      const isShort = field.name && field.value.length < SHORTEST;
      return isShort ? [whole, { slot: -slotOf(field), name: field.name, value: field.value }] : [whole];
    });
    const written = [...editors].flatMap((editor) => {
      if (!editor.isConnected) editors.delete(editor);
      return { slot: slotOf(editor), value: editor.textContent?.trim() ?? "" };
    });
    return [...typed, ...written];
  }

  /** Whether an element's own text, and all below it, is a secret field's value. @param {Element} element */
  function covers(element) {
    if (element.localName === "textarea" || Surfaces.inputOf(element)) return holdsOne(element);
    return element.hasAttribute("contenteditable") && holdsOne(element) && !!editors.add(element);
  }

  /** @param {CSSStyleDeclaration} style */
  const isDotted = (style) => /^(disc|circle|square)$/.test(Reflect.get(style, "webkitTextSecurity"));

  /** The page may be left, or blocked by a dialog, before anyone asks. @param {Event} event */
  function noteInput({ target }) {
    const concerned = [target, Tree.focused()].some((field) => field instanceof Element && holdsOne(field));
    if (concerned && chrome.runtime?.id) chrome.runtime.sendMessage({ secrets: report() }).catch(() => {});
  }

  return {
    MASK,
    isSecretName,
    holdsOne,
    covers,
    isDotted,
    shownValue,
    revisionOf,
    slotOf,
    report,
    noteInput,
    /** @param {Element} field */ mark: (field) => secret.add(Surfaces.inputOf(field) ?? field),
  };
})();
