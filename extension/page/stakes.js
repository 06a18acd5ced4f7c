/** What using an element would set off: the link that it follows, or the form that it sends. */
const Stakes = (() => {
  const BUTTON_TYPES = /^(submit|image|reset|button)$/;

  /** A field named "action" or "elements" hides the form's own property. @param {HTMLFormElement} form @param {string} name */
  const formProperty = (form, name) => Reflect.get(HTMLFormElement.prototype, name, form);

  /** @param {Element | null | undefined} element @returns {element is HTMLButtonElement | HTMLInputElement} */
  const isSubmitter = (element) =>
    (element instanceof HTMLButtonElement || element instanceof HTMLInputElement) &&
    /^(submit|image)$/.test(element.type) &&
    !!element.form;

  /** @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement | HTMLButtonElement} field */
  function entryOf(field) {
    const entry = {
      node: Inventory.idOf(field),
      name: field.name,
      value: field.value,
      hidden: field.type === "hidden",
    };
    if (field instanceof HTMLSelectElement) {
      const sent = [...field.selectedOptions].map((option) => option.value).join(", ");
      return { ...entry, value: sent, shown: Records.shownValue(field) };
    }
    if (field instanceof HTMLButtonElement) return entry;
    if (field instanceof HTMLInputElement && field.files)
      return { ...entry, value: Records.shownValue(field) ?? "" };
    if (!Secrets.holdsOne(field)) return entry;
    return { ...entry, value: Secrets.shownValue(field), revision: Secrets.revisionOf(field) };
  }

  /** @param {HTMLInputElement} field */
  const isSearchField = (field) => field.type === "search" || /^(q|query|search)$/i.test(field.name);

  /** @param {HTMLFormElement} form @param {HTMLButtonElement | HTMLInputElement | undefined} submitter */
  function submissionOf(form, submitter) {
    const controls = /** @type {HTMLInputElement[]} */ ([...formProperty(form, "elements")]);
    const sent = controls.filter((field) => {
      if (!/^(input|select|textarea|button)$/.test(field.localName) || field.matches(":disabled"))
        return false;
      if (BUTTON_TYPES.test(field.type)) return field === submitter && !!field.name;
      return !/^(checkbox|radio)$/.test(field.type) || field.checked;
    });
    return {
      method: String(submitter?.formMethod || formProperty(form, "method")).toUpperCase(),
      action: submitter?.hasAttribute("formaction")
        ? submitter.formAction
        : String(formProperty(form, "action")),
      submits: true,
      searches:
        !sent.some(Secrets.holdsOne) && (!!form.closest("search, [role=search]") || sent.some(isSearchField)),
      submitter: submitter && Inventory.idOf(submitter),
      fields: sent.map(entryOf),
    };
  }

  /** The control that really takes a click on `hit`. @param {Element} hit */
  function activatedBy(hit) {
    const control = Tree.lineage(hit).find((element) => element.matches(Aim.CONTROLS));
    return control instanceof HTMLLabelElement ? (control.control ?? control) : (control ?? hit);
  }

  /** @param {Element} element @param {"press" | "enter" | "other"} use A click or space is a press. */
  function of(element, use) {
    if (use === "other") return {};
    const chain = Tree.lineage(element);
    const link = chain.find((part) => part.matches("a[href], area[href]"));
    const href = link && URL.parse(link.getAttribute("href") ?? "", document.baseURI)?.href;
    const submitter = [activatedBy(element), ...chain].find(isSubmitter);
    if (submitter?.form) return { href, form: submissionOf(submitter.form, submitter) };
    const isField = element instanceof HTMLInputElement || element instanceof HTMLSelectElement;
    if (use === "enter" && isField && element.form && !BUTTON_TYPES.test(element.type)) {
      const defaultButton = [...formProperty(element.form, "elements")].find(isSubmitter);
      return { form: submissionOf(element.form, defaultButton) };
    }
    // A script may send the form from any button in it.
    const around = link ? null : chain.find((part) => part instanceof HTMLFormElement);
    return { href, form: around && { ...submissionOf(around, undefined), submits: false } };
  }

  return { of, activatedBy, submissionOf };
})();
