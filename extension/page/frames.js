/** Learns which iframe element shows which frame: Chrome offers no way to ask. */
const Frames = (() => {
  const PREFIX = "tabwarden-frame:";
  /** @type {PromiseWithResolvers<string | null>} */
  let introduction = Promise.withResolvers();

  /** @param {MessageEvent} event */
  function hear(event) {
    if (event.source !== parent || typeof event.data !== "string" || !event.data.startsWith(PREFIX)) return;
    event.stopImmediatePropagation();
    introduction.resolve(event.data);
  }
  if (window !== parent) addEventListener("message", hear, true);

  const iframes = () => /** @type {HTMLIFrameElement[]} */ (Inventory.select("iframe, frame"));

  /** A frame's place among its parent's, which both can see. One in a shadow root has none. @param {Window} outer @param {Window | null} inner */
  const indexIn = (outer, inner) =>
    Array.from({ length: outer.length }, (_, index) => outer[index]).indexOf(/** @type {Window} */ (inner));

  /** The iframe for each child frame's index or, where it has none, for a token that is posted into it. */
  function introduce() {
    /** @type {Record<string, number>} */
    const hosts = {};
    for (const iframe of iframes()) {
      const index = indexIn(window, iframe.contentWindow);
      const token = index < 0 ? PREFIX + crypto.getRandomValues(new Uint32Array(2)).join("") : index;
      hosts[token] = Inventory.idOf(iframe);
      if (index < 0) iframe.contentWindow?.postMessage(token, "*");
    }
    return hosts;
  }

  return {
    introduce,
    expectToken() {
      introduction = Promise.withResolvers();
    },
    token() {
      const index = indexIn(parent, window);
      if (index >= 0) return index;
      setTimeout(introduction.resolve, 500, null);
      return introduction.promise;
    },
  };
})();
