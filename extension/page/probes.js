/** What the steps of a Chrome Recorder file need of a page, beyond the ordinary actions. */
(() => {
  /** The part of `holder` that `wanted` has keys for. @param {any} holder @param {unknown} wanted @returns {unknown} */
  function excerpt(holder, wanted) {
    if (!(holder instanceof Object)) return holder;
    if (!(wanted instanceof Object)) return {};
    const isSecret = holder instanceof Element && Secrets.holdsOne(holder);
    const entries = Object.entries(wanted).map(([key, inner]) => {
      const value = excerpt(holder[key], inner);
      return [key, isSecret && value && /value|html|text/i.test(key) ? Secrets.MASK : value];
    });
    return Object.fromEntries(entries);
  }

  Object.assign(Endpoint.operations, {
    /** @param {{node: number, wanted: object}} request */
    properties: ({ node, wanted }) => ({ value: excerpt(Inventory.elementOf(node), wanted) }),
    /** @param {{node: number, left: number, top: number}} request */
    scrollExactly({ node, left, top }) {
      const box = Inventory.elementOf(node);
      (box === document.documentElement ? window : box).scrollTo({ left, top, behavior: "instant" });
    },
    /** Scrolls a point of an element into view. @param {{node: number, x: number, y: number}} request */
    reveal({ node, x, y }) {
      const element = Inventory.elementOf(node);
      const isInView = () => {
        const { left, top } = element.getBoundingClientRect();
        return Tree.lineage(Tree.at({ x: left + x, y: top + y })).includes(element);
      };
      if (!isInView()) element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
      const { left, top } = element.getBoundingClientRect();
      if (!isInView())
        scrollBy({ left: left + x - innerWidth / 2, top: top + y - innerHeight / 2, behavior: "instant" });
    },
  });
})();
