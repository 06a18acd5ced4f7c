/** Notes what may have changed since the inventory last looked. */
const Changes = (() => {
  /** Attributes that can change what the elements below them are. */
  const INHERITED = /^(disabled|aria-disabled|role|contenteditable|open)$/;
  const DIRTYING_EVENTS = [
    "input",
    "change",
    "focusin",
    "pointerover",
    "toggle",
    "transitionend",
    "animationend",
  ];

  const INPUT_EVENTS = [
    "pointermove",
    "pointerdown",
    "pointerup",
    "keydown",
    "beforeinput",
    "dragend",
    "wheel",
  ];

  const MAX_CONTROL_TEXT = 200;

  /** @returns {Pending} */
  const nothing = () => ({ elements: new Set(), subtrees: new Set(), restyled: new Set(), dirty: false });
  let pending = nothing();
  /** @type {AbortController | null} */
  let watching = null;
  let scrolls = 0;
  let mutations = 0;
  /** @type {WeakSet<Node>} */
  let observed = new WeakSet();
  const observer = new MutationObserver(absorb);

  function markDirty() {
    if (pending.dirty) return;
    pending.dirty = true;
    // The id is gone once the extension has been reloaded or removed.
    if (chrome.runtime?.id) chrome.runtime.sendMessage("dirty").catch(stop);
    else stop();
  }

  /** What a page sends after the person's own input is theirs, not the agent's. @param {Event} event */
  function noteTouch(event) {
    if (event.isTrusted && !Causes.isActing() && chrome.runtime?.id)
      chrome.runtime.sendMessage("touched").catch(stop);
  }

  /** @param {Node | null} node @returns {Element | null} */
  function ownerOf(node) {
    if (node instanceof ShadowRoot) return node.host;
    return node && (node instanceof Element ? node : ownerOf(node.parentNode));
  }

  /** @param {MutationRecord[]} records */
  function absorb(records) {
    FormMembers.absorb(records);
    const touched = new Map();
    for (const record of records) {
      const element = ownerOf(record.target);
      if (!element) continue;
      touched.set(record, element);
      pending.elements.add(element);
      Messages.noteMutation(record, element);
      if (record.attributeName) {
        if (record.attributeName === "type" && record.oldValue === "password") Secrets.mark(element);
        (INHERITED.test(record.attributeName) ? pending.subtrees : pending.restyled).add(element);
      }
      for (const added of record.addedNodes) if (added instanceof Element) pending.subtrees.add(added);
    }
    if (!records.length) return;
    mutations++;
    Causes.noteMutations(touched);
    Messages.lookSoon();
    markDirty();
  }

  const countScroll = () => scrolls++;

  /** @param {Document | ShadowRoot} root */
  function observe(root) {
    observed.add(root);
    FormMembers.searchOnce(root);
    root.addEventListener("scroll", countScroll, { capture: true, passive: true, signal: watching?.signal });
    observer.observe(root, {
      subtree: true,
      childList: true,
      characterData: true,
      characterDataOldValue: true,
      attributes: true,
      attributeOldValue: true,
    });
  }

  function start() {
    if (watching) return;
    watching = new AbortController();
    const options = { capture: true, passive: true, signal: watching.signal };
    for (const type of [...DIRTYING_EVENTS, "resize", "hashchange"])
      addEventListener(type, markDirty, options);
    for (const type of INPUT_EVENTS) addEventListener(type, Messages.noteInput, options);
    for (const type of ["transitionend", "animationend"]) addEventListener(type, Messages.lookSoon, options);
    document.addEventListener("load", markDirty, options);
    for (const type of ["pointerdown", "keydown", "beforeinput"]) addEventListener(type, noteTouch, options);
    observe(document);
  }

  function stop() {
    watching?.abort();
    watching = null;
    observer.disconnect();
    observed = new WeakSet();
    mutations++;
    removeEventListener("input", Secrets.noteInput, true);
    pending = nothing();
    Inventory.forget();
    Messages.forget();
    FormMembers.forget();
  }

  /** @param {Event} event */
  function noteListener(event) {
    const [element] = event.composedPath();
    if (!(element instanceof Element) || Records.listening.has(element)) return;
    // A listener on a container is there for what the container holds.
    const isContainer = element.matches("main, form, ul, ol, table, tbody") || element.childElementCount > 3;
    if (isContainer || Tree.shadowOf(element) || element.querySelector(`${Aim.CONTROLS}, [tabindex]`)) return;
    if ((element.textContent ?? "").trim().length > MAX_CONTROL_TEXT) return;
    Records.listening.add(element);
    pending.elements.add(element);
  }

  /** @param {{signal: string}} request The type of the event that the worker fires at each element with a listener. */
  const heedListeners = ({ signal }) => addEventListener(signal, noteListener, true);

  function take() {
    absorb(observer.takeRecords());
    Concealment.measure(pending);
    const taken = pending;
    pending = nothing();
    return taken;
  }

  /** Differs once the markup of anything that is observed has changed. */
  function markupStamp() {
    absorb(observer.takeRecords());
    return mutations;
  }

  /** @param {Node} node */
  const isObserved = (node) => observed.has(node.getRootNode());

  return { start, stop, observe, take, heedListeners, markupStamp, isObserved, scrolls: () => scrolls };
})();
