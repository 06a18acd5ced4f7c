/** What a form would send. Asking changes nothing in the page. */
const Submissions = (() => {
  /** @typedef {HTMLButtonElement | HTMLInputElement} Submitter */
  /** @typedef {{control: Element, name: string, value: string | File, shown?: string}} FormEntry */

  const BUTTON_TYPES = /^(submit|image|reset|button)$/;
  const TEXT_TYPES = /^(text|search|url|tel|email|password|number)$/;
  /** Controls that send something which cannot be read from them. */
  const OPAQUE =
    "[dirname], textarea[wrap], [name=_charset_ i], input[type=submit i][name]:not([value]), datalist *";

  /** @param {Element} control */
  const isCustom = (control) => control.localName.includes("-");

  /** @param {Element} control */
  const nameOf = (control) => control.getAttribute("name") ?? "";

  /** @param {Element | null | undefined} element @returns {element is Submitter} */
  const isSubmitter = (element) =>
    (element instanceof HTMLButtonElement || element instanceof HTMLInputElement) &&
    /^(submit|image)$/.test(element.type) &&
    !!element.form;

  /**
   * The button that Enter presses. `form.elements` leaves out image buttons. Outside a text field,
   * Chrome passes over disabled buttons.
   * @param {HTMLFormElement} form @param {Element} [field]
   */
  function defaultButton(form, field) {
    /** @type {Element[]} */
    const candidates = [.../** @type {Document} */ (form.getRootNode()).querySelectorAll("button, input")];
    const buttons = candidates.filter(isSubmitter).filter((button) => button.form === form);
    const takesFirst = !field || (field instanceof HTMLInputElement && TEXT_TYPES.test(field.type));
    return (takesFirst ? undefined : buttons.find((button) => !button.matches(":disabled"))) ?? buttons.at(0);
  }

  /** What a built-in control holds. One with no name counts too, since a script may send it. @param {Element} control @returns {FormEntry[]} */
  function heldBy(control) {
    const name = nameOf(control);
    if (control instanceof HTMLTextAreaElement) return [{ control, name, value: control.value }];
    if (control instanceof HTMLSelectElement) {
      const chosen = [...control.selectedOptions].filter((option) => !option.matches(":disabled"));
      return chosen.map(({ value, label }) => ({ control, name, value, shown: label }));
    }
    if (!(control instanceof HTMLInputElement) || BUTTON_TYPES.test(control.type)) return [];
    if (/^(checkbox|radio)$/.test(control.type) && !control.checked) return [];
    const shown = control.type === "range" && control.ariaValueText;
    if (!control.files) return [{ control, name, value: control.value, ...(shown && { shown }) }];
    const files = control.files.length ? [...control.files] : [new File([], "", { lastModified: 0 })];
    return files.map((value) => ({ control, name, value }));
  }

  /** @param {Submitter} control @returns {FormEntry[]} */
  function sentBySubmitter(control) {
    const { name, value } = control;
    if (control.type !== "image") return name ? [{ control, name, value }] : [];
    return ["x", "y"].map((axis) => ({ control, name: name ? `${name}.${axis}` : axis, value: "0" }));
  }

  /**
   * The browser's own list. Making it fires `formdata`, which is stopped before it reaches the form,
   * since the page's handlers may do anything. What they would add is seen when the request leaves.
   * @param {HTMLFormElement} form @param {Submitter | undefined} submitter
   */
  function askBrowser(form, submitter) {
    const root = form.getRootNode();
    /** @type {EventTarget} */
    const top = root === document ? window : root;
    const stop = (/** @type {Event} */ event) => event.stopImmediatePropagation();
    top.addEventListener("formdata", stop, true);
    try {
      return [...new FormData(form, submitter)];
    } finally {
      top.removeEventListener("formdata", stop, true);
    }
  }

  /** @param {string | File} value */
  const textOf = (value) => (value instanceof File ? value.name : value);

  /**
   * The browser's list, with the control that each entry came from.
   * @param {[string, string | File][]} answer @param {FormEntry[]} read @param {Element[]} opaque @returns {FormEntry[]}
   */
  function attributed(answer, read, opaque) {
    const keyOf = (/** @type {string} */ name, /** @type {string | File} */ value) =>
      JSON.stringify([name, textOf(value)]);
    const known = Map.groupBy(read.toReversed(), ({ name, value }) => keyOf(name, value));
    const byName = Map.groupBy(opaque.toReversed(), nameOf);
    const byDirname = new Map(opaque.map((control) => [control.getAttribute("dirname"), control]));
    // A custom element may send any names that it likes.
    const custom = opaque.filter(isCustom);
    const other = custom.find(holdsSecret) ?? custom.at(0) ?? opaque[0];
    return answer.map(([name, value]) => {
      const entry = known.get(keyOf(name, value))?.pop();
      if (entry) return entry;
      const named = byName.get(name) ?? [];
      const control = (named.length > 1 ? named.pop() : named[0]) ?? byDirname.get(name) ?? other;
      return { control, name, value };
    });
  }

  /** A custom element sends what the fields inside it hold. @param {Element} control @returns {boolean} */
  function holdsSecret(control) {
    if (Secrets.holdsOne(control)) return true;
    if (!isCustom(control)) return false;
    const inside = [control, Tree.shadowOf(control)].flatMap((scope) => [
      ...(scope?.querySelectorAll("*") ?? []),
    ]);
    return inside.some((part) => Secrets.holdsOne(part) || (Tree.shadowOf(part) && holdsSecret(part)));
  }

  /** @param {FormEntry} entry @param {Submitter | undefined} submitter @returns {Protocol.SubmittedField} */
  function fieldOf({ control, name, value, shown }, submitter) {
    const type = control instanceof HTMLInputElement ? control.type : "";
    const isDirection = name === control.getAttribute("dirname");
    const field = {
      node: Inventory.idOf(control),
      name,
      value: textOf(value),
      shown,
      hidden: type === "hidden" || isDirection,
      isSubmitter: control === submitter,
      isPosition: type === "image",
      isAutofilled: control.matches(":autofill"),
    };
    if (value instanceof File) return { ...field, isFile: true, revision: value.size };
    const isSecret = holdsSecret(control) || (isCustom(control) && Secrets.isSecretName(name));
    if (!isSecret || isDirection) return field;
    const revision = Secrets.revisionOf(control, value);
    return { ...field, value: value && Secrets.MASK, shown: undefined, isSecret, revision };
  }

  /** The boxes and the named controls that send nothing. A radio group counts once. @param {Element[]} controls @param {FormEntry[]} entries */
  function unsetAmong(controls, entries) {
    const sending = new Set(entries.map(({ control }) => control));
    const isRadio = (/** @type {Element} */ control) => control.matches("input[type=radio i]");
    const groups = new Set([...sending].filter(isRadio).map(nameOf));
    return controls.filter((control) => {
      const name = nameOf(control);
      if (sending.has(control)) return false;
      if (!name) return control.matches("input[type=checkbox i]");
      if (isRadio(control)) return !groups.has(name) && groups.add(name);
      return isCustom(control) || control.matches("select, input[type=checkbox i]");
    });
  }

  /** @param {HTMLFormElement} form @param {Submitter | undefined} submitter */
  function destinationOf(form, submitter) {
    const method = String(submitter?.formMethod || form.method).toUpperCase();
    const own = submitter?.getAttribute("formaction") ?? null;
    const written = (own ?? form.getAttribute("action") ?? "").trim();
    const action = String(submitter && own !== null ? submitter.formAction : form.action);
    const hasAction = method !== "DIALOG" && /^[^#]/.test(written) && !action.startsWith("javascript:");
    // The fields take the place of the query.
    const isQueryReplaced = method === "GET" && /^https?:/.test(action);
    return { method, action: isQueryReplaced ? action.replace(/\?[^#]*/, "") : action, hasAction };
  }

  /** @param {HTMLFormElement} form */
  function encodingOf(form) {
    for (const label of form.acceptCharset.split(/[\s,]+/)) {
      try {
        return new TextDecoder(label).encoding;
      } catch {
        // The browser too passes over a label that it does not know.
      }
    }
    return document.characterSet;
  }

  /** @param {Element} control */
  const isSearchField = (control) =>
    control.matches("input[type=search i]") || /^(q|query|search)$/i.test(nameOf(control));

  /** @param {HTMLFormElement} form @param {Submitter | undefined} submitter @returns {Protocol.Submission} */
  function of(form, submitter) {
    /** @type {Element[]} */
    const listed = [...form.elements];
    if (submitter?.type === "image") listed.push(submitter);
    const controls = listed.filter((control) => control === submitter || !control.matches(":disabled"));
    const read = controls.flatMap((control) =>
      control === submitter ? sentBySubmitter(submitter) : heldBy(control),
    );
    const opaque = controls.filter(
      (control) =>
        isCustom(control) || (control.matches(OPAQUE) && (control === submitter || !isSubmitter(control))),
    );
    const entries = opaque.length
      ? [...attributed(askBrowser(form, submitter), read, opaque), ...read.filter(({ name }) => !name)]
      : read;
    const fields = entries.map((entry) => fieldOf(entry, submitter));
    const unset = unsetAmong(controls, entries).map((control) => ({
      node: Inventory.idOf(control),
      name: nameOf(control),
      value: "",
      unset: true,
    }));
    const isSearch =
      !!form.closest("search, [role=search]") || entries.some(({ control }) => isSearchField(control));
    return {
      ...destinationOf(form, submitter),
      submits: true,
      encoding: encodingOf(form),
      searches: isSearch && !fields.some((field) => field.isSecret),
      submitter: submitter && Inventory.idOf(submitter),
      fields: [...fields, ...unset],
    };
  }

  return { BUTTON_TYPES, isSubmitter, defaultButton, of };
})();
