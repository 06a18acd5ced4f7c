/** XPath can spell out any text letter by letter, so it runs on a copy of the page with its secrets masked. */
(() => {
  const TEXTLESS = /^(script|style|noscript|iframe)$/;

  /** @typedef {{scopes: Node[], originals: Map<Node, Element>, texts: (Text | Attr)[][]}} Copy */
  /** @type {Map<number, Copy>} */
  const copies = new Map();
  let lastCopy = 0;

  /** @param {Node} source @param {Node} parent @param {Copy} copy @param {Map<Node, Node>} twins */
  function copyChildren(source, parent, copy, twins) {
    const inert = parent.ownerDocument ?? /** @type {Document} */ (parent);
    const keepsText = !(source instanceof Element && TEXTLESS.test(source.localName));
    for (const child of source.childNodes) {
      if (child instanceof Text && keepsText) {
        // A framework may split a secret over adjacent nodes, so these are masked as one.
        if (!(parent.lastChild instanceof Text)) copy.texts.push([]);
        copy.texts.at(-1)?.push(parent.appendChild(inert.createTextNode(child.data)));
      } else if (child instanceof Element) {
        const twin = parent.appendChild(inert.importNode(child));
        for (const [name, value] of Object.entries(Records.attributesOf(child))) {
          const attribute = twin.getAttributeNode(name);
          if (attribute) copy.texts.push([Object.assign(attribute, { value })]);
        }
        copy.originals.set(twin, child);
        twins.set(child, twin);
        if (!Secrets.holdsOne(child)) copyChildren(child, twin, copy, twins);
      }
    }
  }

  /** @param {Node} root A document or a shadow root. @param {Copy} copy @param {Map<Node, Node>} twins */
  function copyTree(root, copy, twins) {
    // A document with no window loads nothing and runs nothing.
    const inert = document.implementation.createHTMLDocument();
    inert.replaceChildren();
    const twin = root === document ? inert : inert.appendChild(inert.createElement("html"));
    twins.set(root, twin);
    copyChildren(root, twin, copy, twins);
  }

  Object.assign(Endpoint.operations, {
    /** Answers with every text in the copy, for the worker to mask. @param {{within?: number[]}} request */
    copyForXPath({ within }) {
      /** @type {Copy} */
      const copy = { scopes: [], originals: new Map(), texts: [] };
      const twins = new Map();
      for (const scope of Queries.scopesOf(within)) {
        if (!twins.has(scope.getRootNode())) copyTree(scope.getRootNode(), copy, twins);
        if (twins.has(scope)) copy.scopes.push(twins.get(scope));
      }
      copies.set(++lastCopy, copy);
      const texts = copy.texts.map((nodes) => [
        nodes[0] instanceof Attr ? nodes[0].name : "",
        nodes.map((node) => node.nodeValue).join(""),
      ]);
      return { copy: lastCopy, texts };
    },
    /** @param {{copy: number, masked: [number, string][], path: string}} request */
    runXPath({ copy, masked, path }) {
      const { scopes, originals, texts } = /** @type {Copy} */ (copies.get(copy));
      copies.delete(copy);
      for (const [place, text] of masked) {
        for (const [position, node] of texts[place].entries()) node.nodeValue = position ? "" : text;
      }
      try {
        const expression = new XPathEvaluator().createExpression(path);
        return scopes.flatMap((scope) => {
          const found = expression.evaluate(scope, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
          const nodes = Array.from({ length: found.snapshotLength }, (_, place) => found.snapshotItem(place));
          const elements = nodes.map((node) => (node instanceof Text ? node.parentNode : node));
          return elements.flatMap((node) => (node && originals.get(node)) ?? []).map(Inventory.idOf);
        });
      } catch {
        throw new PageFault("invalid", "That is no valid XPath to elements. Try xpath///button[@id='save'].");
      }
    },
  });
})();
