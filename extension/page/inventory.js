/** Walks the page once, then reports only the elements that changed. */
const Inventory = (() => {
  const { Flag } = Records;
  /** Up to this size, a sweep costs about a frame, so every sync makes a full one. */
  const SMALL_PAGE = 3000;
  const MAX_ELEMENTS = 500_000;
  /** Chrome's parser stops at 512, and its cost for each element grows with the depth. */
  const MAX_DEPTH = 1000;
  /** A long walk hands on this many records at a time, so that the bridge reads them while it goes on. */
  const PART = 1000;

  /** An id lasts as long as its element, even while that is out of the page. @type {WeakMap<Element, number>} */
  const ids = new WeakMap();
  /** @type {Map<number, Entry>} */
  const entries = new Map();
  /** Entries that can change with no mutation of their own: fields, slots, and what others name. @type {Set<Entry>} */
  const volatile = new Set();
  /** @type {Set<ShadowRoot>} */
  const shadowRoots = new Set();
  /** @type {Entry | null} */
  let root = null;
  let lastId = 0;
  let version = 0;
  let passes = 0;
  /** @type {string | undefined} */
  let laidOutAt;
  /** The style sheets as they were at a walk that no sync has reported yet. @type {object | null} */
  let aheadWith = null;
  /** What looks like a table, as last reported, by the entry that holds it. @type {Map<Entry, string>} */
  let tables = new Map();
  let measuredAt = { style: "", width: 0 };

  /** @param {Element} element */
  function idOf(element) {
    let id = ids.get(element);
    if (!id) {
      id = ++lastId;
      ids.set(element, id);
    }
    return id;
  }

  /** @param {Element} element */
  const entryOf = (element) => entries.get(ids.get(element) ?? 0);

  const isSmall = () => entries.size <= SMALL_PAGE;

  /** From now on, each form goes by another object. @param {(form: HTMLFormElement) => Element} standInFor */
  function replaceForms(standInFor) {
    for (const entry of entries.values()) {
      if (!(entry.element instanceof HTMLFormElement)) continue;
      entry.element = standInFor(entry.element);
      ids.set(entry.element, entry.id);
    }
  }

  /** @param {Element} element @returns {Entry} */
  function enter(element) {
    const id = idOf(element);
    let entry = entries.get(id);
    if (!entry) {
      entry = {
        id,
        element,
        parent: null,
        depth: 1,
        children: [],
        shadow: null,
        look: 0,
        tag: "",
        role: "",
        hasText: false,
        isControl: false,
        json: "",
        readsContent: false,
        notable: false,
        isSecret: false,
        isPlain: false,
        walkedIn: 0,
      };
      entries.set(id, entry);
    }
    return entry;
  }

  /** @param {Entry} entry @param {ShadowRoot | null} shadow */
  function trackShadow(entry, shadow) {
    if (!shadow || entry.shadow) return;
    entry.shadow = shadow;
    shadowRoots.add(shadow);
    Changes.observe(shadow);
  }

  /** Describes one entry again and returns the children that it did not have before. @param {Entry} entry @param {Pass} pass */
  function refresh(entry, pass) {
    const { element } = entry;
    const tag = element.localName;
    trackShadow(entry, entry.shadow ?? Tree.shadowOf(element));
    entry.look = Records.lookOf(element);
    const wasSecret = entry.isSecret;
    entry.isSecret = !!entry.parent?.isSecret || Secrets.covers(element);
    /** @type {(string | number)[]} */
    const content = [];
    const children = [];
    // Reading each text node makes an object for it, and most elements hold nothing else.
    const isLeaf = !entry.shadow && tag !== "slot" && !element.firstElementChild;
    const text = isLeaf && Records.textRun(tag, entry, element.textContent ?? "");
    if (text) content.push(text);
    for (const node of isLeaf ? [] : Tree.childrenOf(element, entry.shadow)) {
      const { nodeType } = node;
      if (nodeType === Node.ELEMENT_NODE) {
        const child = enter(/** @type {Element} */ (node));
        children.push(child);
        content.push(child.id);
      } else if (nodeType === Node.TEXT_NODE) {
        const run = Records.textRun(tag, entry, node.nodeValue ?? "");
        if (run) content.push(run);
      }
    }
    const adopted = children.filter((child) => child.parent !== entry || entry.isSecret !== wasSecret);
    for (const child of entry.children) {
      if (child.parent !== entry) continue;
      child.parent = null;
      pass.orphans.push(child);
    }
    for (const child of children) child.parent = entry;
    entry.children = children;

    const about = Records.describe(element, entry.look, entry.parent?.look ?? 0);
    const editor = about.flags & Flag.FIELD && Surfaces.discover(element);
    if (editor) pass.editors.push(editor);
    entry.readsContent = about.readsContent;
    entry.tag = tag;
    entry.isPlain = Records.isPlain(tag, about.attrs);
    entry.role = about.role;
    entry.hasText = content.some((part) => typeof part === "string" && /\S/.test(part));
    entry.isControl = !!(about.flags & Flag.INTERACTIVE);
    entry.notable = entry.isControl || about.role === "heading" || tag === "iframe";
    if (about.volatile || entry.shadow || tag === "slot") volatile.add(entry);
    else volatile.delete(entry);
    const record = [
      entry.id,
      tag,
      about.role,
      about.name,
      about.flags | (entry.shadow ? Flag.SHADOW_HOST : 0),
      content,
      about.attrs,
      about.value,
    ];
    let json = JSON.stringify(record);
    // Half of a surrogate pair is no valid UTF-8.
    if (json.includes("\\ud")) json = JSON.stringify(record, (_, value) => value?.toWellFormed?.() ?? value);
    if (json !== entry.json) pass.changed.add(entry);
    entry.json = json;
    return adopted;
  }

  /** @param {Entry} start @param {boolean} deep Also what was already under it. @param {Pass} pass */
  function visit(start, deep, pass) {
    const adopted = refresh(start, pass);
    const stack = (deep ? start.children : adopted).toReversed();
    for (let entry = stack.pop(); entry; entry = stack.pop()) {
      entry.depth = (entry.parent?.depth ?? 0) + 1;
      if (entry.depth > MAX_DEPTH) {
        forget();
        throw new PageFault("too_large", `The page nests more than ${MAX_DEPTH} levels, too deep to map.`);
      }
      refresh(entry, pass);
      entry.walkedIn = pass.id;
      if (pass.handOn && pass.changed.size >= PART) {
        pass.handOn({ sync: pass.id, lastId, elements: recordsOf(pass.changed) });
        pass.changed.clear();
        pass.parts++;
      }
      for (let index = entry.children.length; index--; ) stack.push(entry.children[index]);
    }
  }

  /** @param {Element} top @param {number} size @param {Pass} pass @param {Pass["handOn"]} handOn */
  function walk(top, size, pass, handOn) {
    forget();
    const start = enter(top);
    root = start;
    if (size <= SMALL_PAGE) return visit(start, true, pass);
    Tree.withAllScopes((scopes) => {
      // A secret must be in the vault before any text that may repeat it leaves.
      const fields = scopes.flatMap((scope) => [
        ...scope.querySelectorAll("input, textarea, [contenteditable]"),
      ]);
      if (!fields.some(Secrets.holdsOne)) pass.handOn = handOn;
      visit(start, true, pass);
    });
    pass.handOn = undefined;
  }

  /** @param {Entry} start */
  function* subtree(start) {
    const stack = [start];
    for (let entry = stack.pop(); entry; entry = stack.pop()) {
      yield entry;
      for (const child of entry.children) if (child.parent === entry) stack.push(child);
    }
  }

  /** @param {Pending} pending @param {Pass} pass */
  function update(pending, pass) {
    for (const entry of volatile) pending.elements.add(entry.element);
    const due = new Set([...pending.subtrees, ...pending.elements].map(entryOf));
    for (const entry of due) {
      if (!entry?.element.isConnected || entry.element.ownerDocument !== document) continue;
      if (entry.walkedIn !== pass.id) visit(entry, pending.subtrees.has(entry.element), pass);
      // Names come from content, so they follow it. The set takes these up later in this loop.
      for (let above = entry.parent; above; above = above.parent) if (above.readsContent) due.add(above);
    }
  }

  /** @param {Pass} pass */
  function dropOrphans(pass) {
    const removed = [];
    for (const orphan of pass.orphans) {
      if (orphan.parent || orphan === root || !entries.has(orphan.id)) continue;
      for (const entry of subtree(orphan)) {
        entries.delete(entry.id);
        volatile.delete(entry);
        pass.changed.delete(entry);
        if (entry.shadow) shadowRoots.delete(entry.shadow);
        removed.push(entry.id);
      }
    }
    return removed;
  }

  /**
   * Finds the tables again where something may have moved.
   * @param {Entry} top @param {Pending} pending @param {Pass} pass @param {Stamp} [stamp]
   */
  function measure(top, pending, pass, stamp) {
    const before = measuredAt;
    measuredAt = { style: stamp?.style ?? "", width: innerWidth };
    const isRestyled = isSmall() && (!stamp || stamp.style !== before.style);
    const moved = [...pass.changed];
    const isAnywhere =
      pass.isWalk ||
      // Pictures have taken their places since.
      !!aheadWith ||
      isRestyled ||
      innerWidth !== before.width ||
      moved.some(({ tag }) => tag === "style" || tag === "link");
    if (!isAnywhere && !moved.length) return;
    for (const entry of isAnywhere ? [] : [...pending.restyled].map(entryOf))
      if (entry) for (const inner of subtree(entry)) moved.push(inner);
    const found = Layout.tablesUnder(top, isAnywhere ? null : moved);
    for (const owner of [...tables.keys(), ...found.keys()])
      if (tables.get(owner) !== found.get(owner) && entries.get(owner.id) === owner) pass.changed.add(owner);
    tables = found;
  }

  /** @param {Entry} entry */
  const recordOf = (entry) =>
    tables.has(entry) ? `${entry.json.slice(0, -1)},[${tables.get(entry)}]]` : entry.json;

  /** One string crosses to the worker much faster than as many objects. @param {Iterable<Entry>} some */
  const recordsOf = (some) => `[${Array.from(some, recordOf).join()}]`;

  /**
   * Brings the entries up to date.
   * @param {Pick<SyncRequest, "fresh" | "sweep" | "stamp">} request @param {Pass["handOn"]} [handOn]
   */
  function refreshAll({ fresh, sweep, stamp }, handOn) {
    const top = document.documentElement;
    if (!top) throw new PageFault("unavailable", "The page has no content yet. Wait, then try again.");
    const size = document.getElementsByTagName("*").length;
    if (size > MAX_ELEMENTS) {
      throw new PageFault(
        "too_large",
        `The page has more than ${MAX_ELEMENTS} elements, too many to map. Open a smaller part of it.`,
      );
    }
    const pending = Changes.take();
    Names.forgetLabels();
    Sheets.recheck();
    const isOutdated = !!aheadWith && aheadWith !== Sheets.stampOf(top);
    const isWalk = fresh || isOutdated || root?.element !== top;
    /** @type {Pass} */
    const pass = { id: ++passes, isWalk, changed: new Set(), parts: 0, orphans: [], editors: [] };
    if (isWalk) {
      walk(top, size, pass, handOn);
      Sweep.noteWalk(stamp);
    } else {
      Sweep.run(pending, sweep, stamp);
      update(pending, pass);
    }
    for (const entry of pass.editors.map(entryOf)) if (entry) visit(entry, true, pass);
    const removed = dropOrphans(pass);
    if (root) measure(root, pending, pass, stamp);
    return { top, pass, removed };
  }

  /** For a page that is parsed and waits for the network. The first sync then has only to catch up. */
  function walkAhead() {
    if (root) return;
    const { top } = refreshAll({ fresh: false, sweep: false });
    aheadWith = Sheets.stampOf(top);
  }

  /**
   * What changed since version `since`, or everything if the caller has some other version.
   * @param {SyncRequest} request @param {Pass["handOn"]} handOn
   */
  function sync(request, handOn) {
    const { top, pass, removed } = refreshAll(request, handOn);
    const walked = pass.isWalk || !!aheadWith;
    const full = walked || request.since !== version;
    aheadWith = null;
    for (const entry of request.again.map((id) => entries.get(id))) if (entry) pass.changed.add(entry);
    if (full || pass.changed.size || removed.length) version++;
    laidOutAt = request.stamp?.layout;
    return {
      version,
      full,
      walked,
      root: idOf(top),
      lastId,
      sync: pass.id,
      parts: pass.parts,
      elements: recordsOf(full && !pass.isWalk ? entries.values() : pass.changed),
      removed,
      url: location.href,
      origin,
    };
  }

  function forget() {
    root = aheadWith = null;
    for (const collection of [entries, volatile, shadowRoots, tables]) collection.clear();
  }

  /** @param {number} id */
  function elementOf(id) {
    const element = entries.get(id)?.element;
    if (!element?.isConnected) throw new PageFault("stale", "The element has left the page. Find it again.");
    return element;
  }

  /** @param {string} selector */
  const select = (selector) =>
    [document, ...shadowRoots].flatMap((scope) => [...scope.querySelectorAll(selector)]);

  /** Chrome keeps a list by tag between calls, where a selector would search the page again. */
  const fields = () =>
    /** @type {HTMLInputElement[]} */ ([
      ...document.getElementsByTagName("input"),
      ...document.getElementsByTagName("textarea"),
      ...[...shadowRoots].flatMap((scope) => [...scope.querySelectorAll("input, textarea")]),
    ]);

  return {
    sync,
    walkAhead,
    forget,
    idOf,
    replaceForms,
    elementOf,
    select,
    fields,
    entries,
    entryOf,
    subtree,
    isSmall,
    hasShadowRoots: () => shadowRoots.size > 0,
    /** Differs once anything may have moved. Empty if there is no telling. */
    layoutStamp: () => (laidOutAt ? `${laidOutAt} ${version} ${Changes.scrolls()}` : ""),
    /** @param {Element} element */ has: (element) => !!entryOf(element),
  };
})();
