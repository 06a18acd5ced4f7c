/** Finds what has changed with no mutation to show for it: what CSS alone did, and shadow roots attached since. */
const Sweep = (() => {
  const { VISIBLE } = Records.Flag;
  const { entries, entryOf } = Inventory;
  /** Reading a rule of a style sheet takes as long as looking at this many elements. */
  const ELEMENTS_PER_RULE = 5;

  /** The style stamp as of the last sweep. @type {string | undefined} */
  let sweptAt;

  /** @param {Entry} entry @param {Pending} pending */
  function checkLook(entry, pending) {
    if (entry.look === Records.lookOf(entry.element)) return;
    pending.elements.add(entry.element);
    // A child's pointer cursor counts only where its parent has none.
    for (const child of entry.children) pending.elements.add(child.element);
  }

  /** The entries that may have come into sight or gone from it, other than with their parents. */
  function unsteady() {
    const hidden = !Inventory.hasShadowRoots() && Sheets.hiddenByRules(entries.size / ELEMENTS_PER_RULE);
    if (!hidden) return new Set(entries.values());
    const animated = document.getAnimations().map(({ effect }) => Reflect.get(effect ?? {}, "target"));
    const found = new Set([...hidden, ...animated].flatMap((element) => entryOf(element) ?? []));
    for (const entry of entries.values()) if (!entry.isPlain || !(entry.look & VISIBLE)) found.add(entry);
    // Some hide only what is in them, as a closed `details` does.
    for (const entry of [...found]) for (const child of entry.children) found.add(child);
    return found;
  }

  /** @param {Pending} pending */
  function checkVisibility(pending) {
    const due = unsteady();
    for (const entry of due) {
      if (Tree.isVisible(entry.element) === !!(entry.look & VISIBLE)) continue;
      checkLook(entry, pending);
      for (const child of entry.children) due.add(child);
    }
  }

  /** @param {Pending} pending @param {(entry: Entry) => boolean} mayHost */
  function findShadowRoots(pending, mayHost) {
    for (const entry of entries.values())
      if (!entry.shadow && mayHost(entry) && Tree.shadowOf(entry.element))
        pending.subtrees.add(entry.element);
  }

  /** @param {Pending} pending @param {boolean} isAsked Otherwise a large page is swept only after an event. @param {Stamp} [stamp] */
  function run(pending, isAsked, stamp) {
    const isRestyled = !stamp || stamp.style !== sweptAt;
    if (Inventory.isSmall()) {
      const mayLookOtherwise = isRestyled || pending.elements.size > 0;
      sweptAt = stamp?.style;
      if (mayLookOtherwise) for (const entry of entries.values()) checkLook(entry, pending);
      // What is drawn is restyled when it gets a shadow root.
      return findShadowRoots(pending, ({ look }) => mayLookOtherwise || !look);
    }
    if (isRestyled && (isAsked || pending.dirty)) {
      sweptAt = stamp?.style;
      checkVisibility(pending);
      findShadowRoots(pending, ({ tag }) => tag.includes("-"));
    }
    for (const entry of [...pending.restyled].map(entryOf))
      if (entry) for (const inner of Inventory.subtree(entry)) checkLook(inner, pending);
  }

  /** A whole walk has seen all that a sweep would. @param {Stamp} [stamp] */
  function noteWalk(stamp) {
    sweptAt = stamp?.style;
  }

  return { run, noteWalk };
})();
