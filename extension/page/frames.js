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

  /** Posts a token into each child frame, and returns the iframe for each token. */
  function introduce() {
    /** @type {Record<string, number>} */
    const hosts = {};
    for (const iframe of /** @type {HTMLIFrameElement[]} */ (Inventory.select("iframe, frame"))) {
      const token = PREFIX + crypto.getRandomValues(new Uint32Array(2)).join("");
      hosts[token] = Inventory.idOf(iframe);
      iframe.contentWindow?.postMessage(token, "*");
    }
    return hosts;
  }

  return {
    introduce,
    expectToken() {
      introduction = Promise.withResolvers();
    },
    token() {
      setTimeout(introduction.resolve, 500, null);
      return introduction.promise;
    },
  };
})();
