/** Knows which fields hold a secret. Their values go to the worker's vault, and no further. */
const Secrets = (() => {
  const { MASK, WORD_GAP, WORDS, UNLESS, FRAGMENTS, AUTOCOMPLETE, USER_NAME } = SecretTable;
  const [FEWEST_BOXES, MOST_BOXES] = [4, 8];

  /** A field stays secret after "show password" turns it into plain text. @type {WeakSet<Element>} */
  const secret = new WeakSet();
  /** @type {WeakMap<Element, Map<string, number>>} */
  const revisions = new WeakMap();
  /** @type {WeakMap<Element, number>} */
  const slots = new WeakMap();
  let lastSlot = 0;

  /** @param {string | null | undefined} text Such as "cardNumber" or "card_number". */
  function isSecretName(text) {
    if (!text) return false;
    const words = text.replace(WORD_GAP, " ").trim();
    return (WORDS.test(words) || FRAGMENTS.test(text)) && !UNLESS.test(words);
  }

  /** @param {HTMLInputElement} field */
  function isNamedAsOne(field) {
    if ([field.name, field.id, field.ariaLabel, field.placeholder].some(isSecretName)) return true;
    // Finding a field's labels walks the whole page.
    const labels = /code|num|token|pin/i.test(field.name + field.id)
      ? field.labels
      : [field.closest("label")];
    return [...(labels ?? [])].some((label) => isSecretName(label?.textContent));
  }

  /** The row of boxes, one for each digit of a code, that this field is in. @param {HTMLInputElement} field */
  function codeBoxes(field) {
    if (field.maxLength !== 1) return [];
    for (const row of [field.parentElement, field.parentElement?.parentElement]) {
      const boxes = [...(row?.querySelectorAll("input") ?? [])].filter((box) => box.maxLength === 1);
      if (boxes.length >= FEWEST_BOXES) return boxes.length <= MOST_BOXES ? boxes : [];
    }
    return [];
  }

  /** @param {HTMLInputElement} field */
  function looksSecret(field) {
    if (field.type === "password" || AUTOCOMPLETE.test(field.getAttribute("autocomplete") ?? "")) return true;
    if (!/^(text|tel|number)$/.test(field.type)) return false;
    const isDigit = (/** @type {HTMLInputElement} */ box) =>
      box.inputMode === "numeric" || box.type === "tel" || secret.has(box);
    return isNamedAsOne(field) || codeBoxes(field).some(isDigit);
  }

  /** @param {Element} element */
  function holdsOne(element) {
    if (secret.has(element)) return true;
    return element instanceof HTMLInputElement && looksSecret(element) && !!secret.add(element);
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
    return slots.get(field);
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
    return filled.map((field) => {
      const boxes = codeBoxes(field);
      const value = boxes.length ? boxes.map((box) => box.value).join("") : field.value;
      return { slot: slotOf(boxes[0] ?? field), value, isPublic: known.includes(value) };
    });
  }

  /** The page may be left, or blocked by a dialog, before anyone asks. @param {Event} event */
  function noteInput({ target }) {
    const concerned = [target, Tree.focused()].some((field) => field instanceof Element && holdsOne(field));
    if (concerned && chrome.runtime?.id) chrome.runtime.sendMessage({ secrets: report() }).catch(() => {});
  }

  return {
    MASK,
    isSecretName,
    holdsOne,
    shownValue,
    revisionOf,
    slotOf,
    report,
    noteInput,
    /** @param {Element} field */ mark: (field) => secret.add(field),
  };
})();
