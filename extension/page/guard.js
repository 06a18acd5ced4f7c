/** What input on a target would set off, and the check that it still would as the input lands. */

/** What using an element would set off: the link that it follows, or the form that it sends. */
const TargetDetails = (() => {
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
    const submitter = [activatedBy(element), ...chain].find(Submissions.isSubmitter);
    if (submitter?.form) return { href, form: Submissions.of(submitter.form, submitter) };
    const isField = element instanceof HTMLInputElement || element instanceof HTMLSelectElement;
    if (use === "enter" && isField && element.form && !Submissions.BUTTON_TYPES.test(element.type))
      return { form: Submissions.of(element.form, Submissions.defaultButton(element.form, element)) };
    // A script may send the form from any button in it.
    const around = link ? null : chain.find((part) => part instanceof HTMLFormElement);
    return { href, form: around && { ...Submissions.of(around, undefined), submits: false } };
  }

  /** Whether a part of its context still says what it did, and lies where it did. @param {Element} element @param {Protocol.ContextPart} part */
  function relationTo(element, { node, words, lies }) {
    const other = Inventory.entries.get(node)?.element;
    if (!other?.isConnected) return null;
    const text = `${other.ariaLabel} ${other.textContent?.slice(0, 2000)}`;
    const said = words.map((word) => text.includes(word));
    if (lies === "before") {
      const position = other.compareDocumentPosition(element);
      const earlier = position & Node.DOCUMENT_POSITION_CONTAINED_BY ? null : other.previousElementSibling;
      return [said, position, earlier && Inventory.idOf(earlier)];
    }
    const [a, b] = [element, other].map((part) => part.getBoundingClientRect());
    return [
      said,
      lies === "above" ? a.left < b.right && b.left < a.right : a.top < b.bottom && b.top < a.bottom,
    ];
  }

  return { of, relationTo, activatedBy };
})();

/**
 * The last check before input lands. The bridge compares the page with what was approved, and this
 * closes the few milliseconds between that and the event: input that would reach something else, or
 * something changed, is swallowed.
 */
const Guard = (() => {
  const EVENTS =
    "pointerdown mousedown pointerup mouseup click dblclick contextmenu auxclick keydown keypress keyup beforeinput".split(
      " ",
    );
  const LIFETIME = 5000;

  /** @type {{element: Element, fields: Element[], fingerprint: () => string, expected: string} | null} */
  let armed = null;
  /** @type {AbortController | null} */
  let listening = null;
  /** @type {Delivery} */
  let delivery = "unseen";
  /** The frame that follows a click, if that was the last input. @type {Promise<unknown> | null} */
  let frame = null;

  /** @param {Element[]} fields */
  const valuesOf = (fields) =>
    JSON.stringify(
      fields.map((field) =>
        field instanceof HTMLInputElement ? [field.value, field.checked] : Records.shownValue(field),
      ),
    );

  /**
   * @param {Element} element @param {Element | null} row @param {() => unknown} details
   * @param {Protocol.GuardTerms} terms
   */
  function arm(element, row, details, { ignored, fields: nodes }) {
    const fields = nodes.flatMap((node) => Inventory.entries.get(node)?.element ?? []);
    const pattern = new RegExp(ignored, "gi");
    const fingerprint = () => {
      const texts = [
        element.ariaLabel,
        element.getAttribute("value"),
        (row ?? element).textContent?.slice(0, 5000),
      ];
      return JSON.stringify([texts.join().replace(pattern, ""), details(), valuesOf(fields)]);
    };
    armed = { element, fields, fingerprint, expected: fingerprint() };
  }

  const isUnchanged = () => !!armed?.element.isConnected && armed.fingerprint() === armed.expected;

  /** @param {Event} event @returns {Delivery} */
  function examine(event) {
    if (!armed) return "missed";
    const hit =
      event instanceof MouseEvent ? Tree.at({ x: event.clientX, y: event.clientY }) : Tree.focused();
    const surfaces = Aim.surfacesOf(armed.element);
    if (!Tree.lineage(hit).some((element) => surfaces.includes(element))) return "missed";
    return isUnchanged() ? "delivered" : "changed";
  }

  /**
   * A press takes the focus from a field before it takes effect, and that is when many pages rewrite
   * a value. The rest of such a press is swallowed.
   * @param {Element[]} fields @param {AbortSignal} signal
   */
  function watchLeaving(fields, signal) {
    /** @type {string | undefined} */
    let left;
    let isOver = false;
    const options = { capture: true, signal };
    const noteLeaving = () => {
      left ??= valuesOf(fields);
    };
    /** @param {Event} event */
    const check = (event) => {
      if (!event.isTrusted || isOver) return;
      if (delivery === "delivered" && left && left !== valuesOf(fields)) delivery = "altered";
      if (delivery === "altered") swallow(event);
      // From here on, the page's handlers are the press's own effect.
      else isOver = true;
    };
    for (const root of new Set([window, ...fields.map((field) => field.getRootNode())])) {
      for (const type of ["change", "blur"]) root.addEventListener(type, noteLeaving, options);
      for (const type of ["pointerup", "click", "submit"]) root.addEventListener(type, check, options);
    }
  }

  /** @param {Event} event */
  function swallow(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  /** @param {boolean} isTargetFrame In every other frame, any input is a miss. */
  function raise(isTargetFrame) {
    listening?.abort();
    listening = new AbortController();
    if (!isTargetFrame) armed = null;
    delivery = "unseen";
    frame = null;
    const signal = AbortSignal.any([listening.signal, AbortSignal.timeout(LIFETIME)]);
    /** @param {Event} event */
    const check = (event) => {
      if (!event.isTrusted) return;
      // A real keyboard holds a modifier down before the click, wherever the focus is.
      if (event instanceof KeyboardEvent && /^(Shift|Control|Alt|Meta)$/.test(event.key)) return;
      if (delivery === "unseen") delivery = examine(event);
      if (delivery !== "delivered") swallow(event);
      frame = event.type === "click" ? Tree.nextFrame() : null;
    };
    for (const type of EVENTS) addEventListener(type, check, { capture: true, signal });
    if (armed?.fields.length) watchLeaving(armed.fields, signal);
  }

  /** For input that is not one event on one element: checks now, and lets all that follows pass. */
  function clear() {
    if (!isUnchanged())
      throw new PageFault("changed", "The element changed just before the action. Find it again.");
    delivery = "delivered";
  }

  function lower() {
    listening?.abort();
    return delivery;
  }

  /** Resolves once the page has painted since the input. By the time that is asked, it often has. */
  function nextFrame() {
    const painting = frame ?? Tree.nextFrame();
    frame = null;
    return painting;
  }

  return { arm, raise, clear, lower, nextFrame };
})();
