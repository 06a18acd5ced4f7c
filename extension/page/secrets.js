/** Keeps password values inside the page. */
const Secrets = (() => {
  const MASK = "••••";
  /** A field stays secret after "show password" turns it into plain text. @type {WeakSet<Element>} */
  const secret = new WeakSet();
  /** @type {WeakMap<Element, {value: string, revision: number}>} */
  const revisions = new WeakMap();

  /** @param {Element} element */
  function holdsOne(element) {
    if (!(element instanceof HTMLInputElement)) return false;
    if (element.type === "password" || /-password$/.test(element.autocomplete)) secret.add(element);
    return secret.has(element);
  }

  /** @param {HTMLInputElement | HTMLTextAreaElement} field */
  const shownValue = (field) => (field.value && holdsOne(field) ? MASK : field.value);

  /** A number that changes with the value and says nothing about it. @param {HTMLInputElement} field */
  function revisionOf(field) {
    const known = revisions.get(field) ?? { value: "", revision: 0 };
    if (known.value !== field.value)
      revisions.set(field, { value: field.value, revision: known.revision + 1 });
    return revisions.get(field)?.revision ?? 0;
  }

  return {
    MASK,
    holdsOne,
    shownValue,
    revisionOf,
    /** @param {Element} field */ mark: (field) => secret.add(field),
  };
})();
