/** Which elements are in view. Measuring every control of a large page is slow, so that answer is kept. */
const Viewport = (() => {
  /** @type {{stamp: string, entries: Entry[], places: string} | null} */
  let kept = null;

  /** @param {Entry[]} entries */
  const placesOf = (entries) => entries.map(({ element }) => Queries.boxOf(element)).join();

  /** @param {boolean} controlsOnly */
  function measure(controlsOnly) {
    const found = [];
    for (const entry of Inventory.entries.values())
      if (entry.look && (entry.notable || !controlsOnly) && Aim.isInView(entry.element)) found.push(entry);
    return found;
  }

  function controls() {
    const stamp = Inventory.layoutStamp();
    // Scrolling a box needs no layout, and its event waits for the next frame.
    if (!stamp || kept?.stamp !== stamp || kept.places !== placesOf(kept.entries)) {
      const entries = measure(true);
      kept = { stamp, entries, places: placesOf(entries) };
    }
    return kept.entries;
  }

  return {
    /** @param {boolean} controlsOnly Controls, headings and frames. */
    inView: (controlsOnly) => (controlsOnly ? controls() : measure(false)).map(({ id }) => id),
  };
})();
