/** Tells the bridge what the person does while they teach a job, and shows them that it is being recorded. */
const Teaching = (() => {
  const CONTROL =
    "a, button, summary, label, input, select, textarea, [role], [onclick], [tabindex], [contenteditable]";
  const PRESSED = /^(button|submit|reset|image)$/;
  const TYPED = /^(text|search|email|url|tel|password|number)$/;
  const DOUBLE_MS = 400;
  const SIGN = `<style>
    div { position: fixed; inset: 0; z-index: 2147483647; border: 3px solid #c62828; pointer-events: none }
    p { margin: 0 auto; width: fit-content; padding: 3px 12px 5px; border-radius: 0 0 8px 8px;
        background: #c62828; color: white; font: 13px/1.6 system-ui, sans-serif }
    button { margin-left: 12px; font: inherit; pointer-events: auto }
  </style><div><p>● <span></span><button>Done</button></p></div>`;

  /** @type {AbortController | null} */
  let listening = null;
  /** @type {HTMLElement | null} */
  let sign = null;
  /** The field whose typing has not been told yet. @type {HTMLElement | null} */
  let edited = null;
  let pressed = { node: 0, at: 0 };

  /** @param {Protocol.PersonActed["action"] | "on" | "off"} action @param {Element | null} element @param {Protocol.PersonActed["value"]} value */
  function tell(action, element = null, value = "") {
    const node = element ? Inventory.idOf(element) : 0;
    chrome.runtime.sendMessage({ taught: { action, node, value } }).catch(() => {});
  }

  function tellTyping() {
    const field = edited;
    edited = null;
    if (!field) return;
    // biome-ignore lint/performance/useDomNodeTextContent: an editor's line breaks are its layout.
    const text = "value" in field ? String(field.value) : field.innerText.replace(/\n$/, "");
    // A secret does not leave the page. The bridge knows its field, and puts a placeholder there.
    tell("type", field, Secrets.holdsOne(field) ? Secrets.MASK : text);
  }

  /** @param {Event} event */
  const targetOf = (event) => {
    const [target] = event.composedPath();
    return event.isTrusted && target instanceof Element && target !== sign ? target : null;
  };

  /** @param {Element} element */
  const takesText = (element) =>
    element instanceof HTMLTextAreaElement ||
    (element instanceof HTMLInputElement && TYPED.test(element.type)) ||
    (element instanceof HTMLElement && element.isContentEditable);

  /** Its value is told when it changes, however that came about. @param {Element} element */
  const holdsValue = (element) =>
    element.matches("select, option") ||
    (element instanceof HTMLInputElement && !PRESSED.test(element.type)) ||
    (element instanceof HTMLLabelElement && !!element.control);

  /** The outermost of the boxes that show a hand, for a control that has no role. @param {Element} element */
  function clickableAround(element) {
    /** @type {Element | null} */
    let found = null;
    for (let /** @type {Element | null} */ up = element; up; up = up.parentElement) {
      if (getComputedStyle(up).cursor !== "pointer") break;
      found = up;
    }
    return found;
  }

  /** @param {PointerEvent} event */
  function onPress(event) {
    const target = targetOf(event);
    if (!target || event.button === 1) return;
    const marked = target.closest(CONTROL);
    const clickable = clickableAround(target);
    const control = clickable && (!marked || marked.contains(clickable)) ? clickable : (marked ?? clickable);
    if (!edited?.contains(target)) tellTyping();
    if (
      !control ||
      holdsValue(control) ||
      takesText(control) ||
      control.matches("main, [role=main], [role=dialog]")
    )
      return;
    const node = Inventory.idOf(control);
    const isDouble =
      node === pressed.node && event.timeStamp - pressed.at < DOUBLE_MS && !control.matches("button");
    pressed = { node, at: event.timeStamp };
    tell(event.button ? "rightclick" : isDouble ? "doubleclick" : "click", control);
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const target = targetOf(event);
    if (!target || event.isComposing) return;
    const held = ["ctrl", "meta"].filter((name) => Reflect.get(event, `${name}Key`));
    const isField = takesText(target) || holdsValue(target);
    const isNewLine = takesText(target) && !(target instanceof HTMLInputElement) && !held.length;
    const isShortcut = held.length > 0 && event.key === "s";
    if (!isField && /^(Enter| )$/.test(event.key) && target.matches(CONTROL)) {
      tellTyping();
      tell("click", target);
    } else if (event.key === "Escape" || (event.key === "Enter" && !isNewLine) || isShortcut) {
      tellTyping();
      tell("key", target, [...held, event.key].join("+"));
    }
  }

  /** @param {Event} event */
  function onInput(event) {
    const target = targetOf(event);
    if (!(target instanceof HTMLElement) || !takesText(target) || target === edited) return;
    tellTyping();
    edited = target;
    tell("edit", target);
  }

  /** @param {Event} event */
  function onChange(event) {
    const target = targetOf(event);
    if (!target || takesText(target)) return;
    tellTyping();
    if (target instanceof HTMLSelectElement) {
      const labels = [...target.selectedOptions].map((option) => option.label);
      tell("form", target, target.multiple ? labels : labels[0]);
    } else if (target instanceof HTMLInputElement) {
      const label = target.labels?.[0]?.textContent.trim() || target.value;
      const value = { checkbox: target.checked, radio: label }[target.type] ?? target.value;
      if (target.files) tell("upload", target, [...target.files].map(({ name }) => name).join(", "));
      else tell("form", target, value);
    }
  }

  /** @param {string} name */
  function showSign(name) {
    sign = document.createElement("tabwarden-sign");
    const root = sign.attachShadow({ mode: "closed" });
    root.innerHTML = SIGN;
    root.querySelector("span")?.append(`Tabwarden is recording “${name}” in this tab`);
    root.querySelector("button")?.addEventListener("click", (event) => event.isTrusted && tell("done"));
    document.documentElement.append(sign);
  }

  /** With no name it ends. @param {{name: string}} request */
  function teach({ name }) {
    tellTyping();
    listening?.abort();
    sign?.remove();
    tell(name ? "on" : "off");
    if (!name) return;
    listening = new AbortController();
    const options = { capture: true, signal: listening.signal };
    addEventListener("pointerdown", onPress, options);
    addEventListener("keydown", onKey, options);
    addEventListener("input", onInput, options);
    addEventListener("change", onChange, options);
    for (const type of ["focusout", "pagehide"]) addEventListener(type, tellTyping, options);
    if (window === top) showSign(name);
  }

  return { teach };
})();
