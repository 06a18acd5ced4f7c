/** Tells what an action changed from what the page changed by itself meanwhile. */

/** The way to `worker/input/tracer.js`, which knows whose code is running in the page's own world. */
const Tracer = (() => {
  /** @type {Text | null} */
  let link = null;

  /** Returns whether there is one. @param {string} signal @param {Record<string, (details: string) => unknown>} answers To its questions. */
  function connect(signal, answers) {
    if (link) return true;
    const host = document.createElementNS("http://www.w3.org/1999/xhtml", "div");
    const node = host.attachShadow({ mode: "open" }).appendChild(new Text());
    dispatchEvent(new FocusEvent(signal, { relatedTarget: host }));
    for (const [question, answer] of Object.entries(answers))
      node.addEventListener(question, () => node.replaceData(0, node.length, `${answer(node.data) ?? ""}`));
    link = node.data ? node : null;
    return !!link;
  }

  /**
   * @template {keyof TracerOperations} Name @param {Name} name @param {Parameters<TracerOperations[Name]>[0]} [args]
   * @returns {ReturnType<TracerOperations[Name]> | null}
   */
  function ask(name, args) {
    if (!link) return null;
    link.data = JSON.stringify([name, args]);
    link.dispatchEvent(new Event("ask"));
    const answer = JSON.parse(link.data);
    return Array.isArray(answer) ? null : answer;
  }

  return { connect, ask };
})();

/** Puts each change down to its cause. */
const Causes = (() => {
  const QUIET = 25;
  const MAX_QUESTION = 500;
  const MAX_COMPARED = 200;
  /** After this long, what an action began is the page's own life. */
  const LATE_MS = 120_000;
  /** Of an element's changes since the diff began, the first in this order stands for all. @type {Attribution[]} */
  const PRECEDENCE = ["caused", "doubtful", "ambient"];

  /** @type {Map<Element, Attribution>} */
  let attributions = new Map();
  /** What earlier actions have changed since the last sync. @type {Map<Element, number>} */
  const late = new Map();
  /** When the windows of the latest actions closed. @type {Map<number, number>} */
  const endings = new Map();
  /** The action that last changed each element, or 0 for the page. @type {WeakMap<Node, number>} */
  const owners = new WeakMap();
  /** The same for who added it. @type {WeakMap<Node, number>} */
  const adders = new WeakMap();
  /** @type {Map<HTMLInputElement, string>} */
  let values = new Map();
  /** @type {ActionWindow | null} */
  let action = null;
  /** What the page has wanted to ask during it, and could not. @type {string | undefined} */
  let unshown;

  /** @param {HTMLInputElement} field */
  const stateOf = (field) => `${field.checked} ${field.value}`;

  /** The fields that were set since the last look. That takes no mutation. */
  function takeSetFields() {
    const changed = [...values].flatMap(([field, state]) => (stateOf(field) === state ? [] : [field]));
    for (const field of changed) values.set(field, stateOf(field));
    return changed;
  }

  /** For the tracer: the action to which the element at hand owes its loading or its motion. */
  function ownerOfEvent() {
    const target = window.event?.target ?? document.currentScript;
    const lineage = target instanceof Element ? Tree.lineage(target) : [];
    return lineage
      .map((element) => owners.get(element) ?? adders.get(element))
      .find((owner) => owner !== undefined);
  }

  /** Whether a `meta` element sends the page there. @param {string} url */
  function refreshesTo(url) {
    const content = document.head?.querySelector("meta[http-equiv=refresh i]")?.getAttribute("content");
    const address = content?.replace(/^[\d.\s]*[;,]?\s*(url\s*=\s*)?['"]?|['"]?\s*$/gi, "");
    return address !== undefined && URL.parse(address, document.baseURI)?.href === url;
  }

  /**
   * @param {{navigationType: string, userInitiated: boolean, sourceElement?: Element | null,
   *   destination: {url: string, sameDocument: boolean}}} event
   */
  function noteAddress({ navigationType, userInitiated, sourceElement, destination }) {
    const isLeaving = !destination.sameDocument;
    const isRefresh = isLeaving && !userInitiated && !sourceElement && refreshesTo(destination.url);
    const cause = Tracer.ask("address", { isTraversal: navigationType === "traverse", isLeaving, isRefresh });
    if (action?.id && cause) action.movedItself = cause.action !== action.id && action.movedItself !== false;
  }

  function noteFields() {
    const fields = takeSetFields();
    if (fields.length) note(fields, Tracer.ask("change", { isIdle: false }));
  }

  /** Only the debugger answers this request, and one that it cannot wait for says nothing. */
  function lacksDebugger() {
    const request = new XMLHttpRequest();
    try {
      request.open("GET", "https://tabwarden.invalid:1/before", false);
      request.send();
    } catch (error) {
      return !/Synchronous|dismissal/.test(String(error));
    }
    return request.responseText !== "held";
  }

  /** For the tracer: whether a dialog that ended at once was never shown. @param {string} message */
  function noteIfUnshown(message) {
    if (!document.hidden && !lacksDebugger()) return 0;
    unshown = message.slice(0, MAX_QUESTION);
    return 1;
  }

  /** Returns whether the page has a tracer. @param {string} signal */
  function connect(signal) {
    Reflect.get(window, "navigation")?.addEventListener("navigate", noteAddress);
    return Tracer.connect(signal, { owner: ownerOfEvent, values: noteFields, unshown: noteIfUnshown });
  }

  /**
   * @param {ActionWindow} current @param {Element} element @param {Cause | null} cause
   * @param {boolean} isRedrawn Much of it is new, so its rhythm says nothing of what is in it.
   * @returns {Attribution}
   */
  function attribute(current, element, cause, isRedrawn) {
    // With no input here, as in a page that the action has loaded, only a rhythm marks a change as the page's.
    if (!current.id || !cause) return Rhythm.isMoving(element) ? "ambient" : "caused";
    if (cause.action === current.id) return cause.isGuess && Rhythm.keepsTime(element) ? "ambient" : "caused";
    if (cause.isAloof || (Rhythm.isMoving(element) && !isRedrawn)) return "ambient";
    // The page's own loop may be drawing what the input's handler has left for it.
    return "doubtful";
  }

  /**
   * @param {Element[]} elements @param {Cause | null} cause @param {Set<Element>} [redrawn]
   * @param {Set<Element>} [tidied] They have only lost what the same action put up for a while, such as a toast.
   */
  function note(elements, cause, redrawn, tidied) {
    if (!elements.length) return;
    const earlier = cause && Date.now() < (endings.get(cause.action) ?? 0) + LATE_MS && cause.action;
    for (const element of elements) owners.set(element, cause?.action ?? 0);
    const beating = [];
    for (const element of elements) {
      const before = attributions.get(element);
      const now = action ? attribute(action, element, cause, !!redrawn?.has(element)) : "ambient";
      if (!before || PRECEDENCE.indexOf(now) < PRECEDENCE.indexOf(before)) attributions.set(element, now);
      const isNews = !(cause?.isGuess && Rhythm.keepsTime(element)) && !tidied?.has(element);
      if (earlier && isNews) late.set(element, earlier);
      else if (now === "caused") late.delete(element);
      // Or else an agent that acts at a steady pace would make its own effects look like a clock.
      if (now === "ambient" || (action && !action.id) || (now === "doubtful" && before === now))
        beating.push(element);
      if (!action || now !== "caused") continue;
      action.changedAt = Date.now();
      if (action.isSettling || !action.id) action.driftedAt = Date.now();
    }
    Rhythm.noteBeat(beating);
  }

  /** A render loop may write the same thing again and again. @param {MutationRecord} record */
  function isIdle({ type, target, attributeName, oldValue, addedNodes, removedNodes }) {
    if (attributeName)
      return oldValue === Reflect.apply(Element.prototype.getAttribute, target, [attributeName]);
    if (type === "characterData") return oldValue === target.nodeValue;
    const isComparable = addedNodes.length === removedNodes.length && addedNodes.length <= MAX_COMPARED;
    return isComparable && [...addedNodes].every((node, at) => node.isEqualNode(removedNodes[at]));
  }

  /** Called once for each batch of mutations, while its cause is still running. @param {Map<MutationRecord, Element>} batch */
  function noteMutations(batch) {
    /** @type {Set<Element>[]} */
    const [changed, rewritten, redrawn, lasting] = [new Set(), new Set(), new Set(), new Set()];
    const [added, removed] = [/** @type {Node[]} */ ([]), new Map()];
    const isElement = (/** @type {Node} */ node) => node.nodeType === Node.ELEMENT_NODE;
    for (const [record, element] of batch) {
      const isChange = !isIdle(record);
      (isChange ? changed : rewritten).add(element);
      if (!isChange) continue;
      for (const node of record.addedNodes) if (isElement(node)) added.push(node);
      if (record.addedNodes.length && [...record.removedNodes].some(isElement)) redrawn.add(element);
      if (record.type !== "childList" || record.addedNodes.length) lasting.add(element);
      for (const node of record.removedNodes) removed.set(node, element);
    }
    if (!changed.size && !rewritten.size) return;
    const cause = Tracer.ask("change", { isIdle: !changed.size });
    for (const element of rewritten.difference(changed))
      if (!attributions.has(element))
        attributions.set(element, action?.id && cause?.action === action.id ? "caused" : "ambient");
    for (const [node, element] of removed) if (adders.get(node) !== cause?.action) lasting.add(element);
    for (const node of added) adders.set(node, cause?.action ?? 0);
    note([...changed], cause, redrawn, changed.difference(lasting));
  }

  /** The next diff starts here, a moment before its action does. */
  function noteSync() {
    if (action) return;
    Rhythm.noteBeat(takeSetFields());
    const fields = [...Inventory.fields(), ...document.getElementsByTagName("select")];
    values = new Map(/** @type {HTMLInputElement[]} */ (fields).map((field) => [field, stateOf(field)]));
    attributions = new Map();
  }

  /** @param {number} id 0 where there has been no input. */
  function open(id) {
    end();
    for (const field of takeSetFields()) attributions.set(field, "ambient");
    /** @type {ActionWindow} */
    const current = {
      id,
      startedAt: performance.now(),
      changedAt: 0,
      driftedAt: 0,
      isSettling: false,
      listening: new AbortController(),
      scrolled: new Set(),
    };
    const options = { capture: true, passive: true, signal: current.listening.signal };
    /** @param {Event} event */
    const noteScroll = ({ target }) => {
      current.driftedAt = Date.now();
      current.scrolled.add(target instanceof Element ? target : document.documentElement);
    };
    addEventListener("scroll", noteScroll, options);
    Validation.watch(options.signal);
    action = current;
    return current;
  }

  /** Starts an action's window, or another gesture in it. @param {Parameters<TracerOperations["begin"]>[0]} request */
  function begin(request) {
    if (action?.id !== request.id) unshown = undefined;
    const current = action?.id === request.id ? action : open(request.id);
    current.isSettling = false;
    Tracer.ask("begin", request);
  }

  /** The gesture has been made, and what changes from here on may be mid-way. */
  function noteInputEnd() {
    if (action) action.isSettling = true;
  }

  /** @returns {(Animation & {effect: KeyframeEffect})[]} */
  const runningAnimations = () =>
    /** @type {any} */ (
      document
        .getAnimations()
        .filter(({ effect, playState }) => effect instanceof KeyframeEffect && playState === "running")
    );

  /** Whether something that the action changed is still fading or sliding. @param {ActionWindow} current */
  function isAnimating({ id }) {
    return runningAnimations().some((animation) => {
      if (animation instanceof CSSTransition && /color|shadow/.test(animation.transitionProperty))
        return false;
      const isBrief = Number(animation.effect.getComputedTiming().endTime) <= 1000;
      return (
        isBrief &&
        !!id &&
        Tree.lineage(animation.effect.target).some((part) => (owners.get(part) ?? adders.get(part)) === id)
      );
    });
  }

  /** How the page stands now. */
  function poll() {
    const current = action ?? open(0);
    return {
      changedAt: current.changedAt,
      unshown,
      isHidden: document.hidden,
      busy: Date.now() - current.driftedAt < QUIET || isAnimating(current),
      work: current.id ? Tracer.ask("work") : null,
    };
  }

  /** What earlier actions have changed since this was last asked. What is still ticking has to wait. */
  function takeLate() {
    const calm = [...late].filter(([element]) => !Rhythm.isTicking(element));
    for (const [element] of calm) late.delete(element);
    const known = calm.filter(([element]) => Inventory.has(element));
    return known.map(([element, id]) => ({ node: Inventory.idOf(element), action: id }));
  }

  /** The cause of each element's change, and what else was seen in the action's window. */
  function report() {
    /** @type {Record<number, string>} */
    const causes = {};
    if (!action) return { causes, scrolled: [] };
    const heard = !!Tracer.ask("work")?.heard;
    // A field that was set through a saved setter shows only now.
    for (const field of takeSetFields())
      if (!attributions.has(field) && Rhythm.isMoving(field)) attributions.set(field, "ambient");
    // CSS alone can rotate a tip.
    for (const { effect, startTime } of runningAnimations())
      if (
        effect.target &&
        Number(startTime ?? Infinity) < action.startedAt &&
        !attributions.has(effect.target)
      )
        attributions.set(effect.target, "ambient");
    for (const [element, attribution] of attributions) {
      const isSpared = attribution === "doubtful" && !heard;
      if (Inventory.has(element)) causes[Inventory.idOf(element)] = isSpared ? "ambient" : attribution;
    }
    const scrolled = [...action.scrolled].filter(Inventory.has).map((element) => ({
      node: Inventory.idOf(element),
      ...Aim.scrollPosition(element),
    }));
    return { causes, scrolled, movedItself: action.movedItself, invalid: Validation.report() };
  }

  function end() {
    for (const [id, at] of endings) if (Date.now() > at + LATE_MS) endings.delete(id);
    if (action?.id) endings.set(action.id, Date.now());
    action?.listening.abort();
    action = null;
    Tracer.ask("end");
  }

  return {
    connect,
    begin,
    noteInputEnd,
    poll,
    report,
    takeLate,
    end,
    noteMutations,
    noteSync,
    isActing: () => !!action,
  };
})();
