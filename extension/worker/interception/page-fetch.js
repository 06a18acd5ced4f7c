/** Hides from a page's `fetch` the redirect that revives a parked request. */

export const MARKS = {
  /** The status text of our own redirect. */
  revived: "Tabwarden revived",
  /** The status text of an answer that tells `fetch` to start again, which it does unseen by its caller. */
  restart: "Tabwarden restart",
  /** Ends the status text of a response that no redirect but ours has led to. */
  direct: "\t",
};

/** What is needed to make a request again. @typedef {Omit<RequestInit, "body"> & {body: string}} Copy Its body is in base64. */

/**
 * Runs in the page's world. The getters also serve a `fetch` that the page saved before this ran.
 * @param {(message: object) => void} report @param {string} _secret @param {typeof MARKS} marks
 */
export function installFetch(report, _secret, marks) {
  const scope = /** @type {any} */ (globalThis);
  const { Request, Response, ReadableStream, XMLHttpRequest, fetch } = scope;
  if (!fetch) return {};
  const { apply, construct, defineProperty, getOwnPropertyDescriptor } = Reflect;

  /** @param {object} owner @param {string} name @param {(value: any, self: object) => unknown} mend */
  function mendGetter(owner, name, mend) {
    const original = /** @type {() => any} */ (getOwnPropertyDescriptor(owner, name)?.get);
    const get = new Proxy(original, { apply: (_, self) => mend(apply(original, self, []), self) });
    defineProperty(owner, name, { get });
    return (/** @type {object} */ self) => apply(original, self, []);
  }
  /** @param {string} text */
  const unmark = (text) => (text.endsWith(marks.direct) ? text.slice(0, -marks.direct.length) : text);
  const statusTextOf = mendGetter(Response.prototype, "statusText", unmark);
  mendGetter(
    Response.prototype,
    "redirected",
    (is, self) => is && !statusTextOf(self).endsWith(marks.direct),
  );
  if (XMLHttpRequest) mendGetter(XMLHttpRequest.prototype, "statusText", unmark);

  /** @param {any} input @param {RequestInit} [init] */
  function mustNotRedirect(input, init) {
    const given = input instanceof Request ? input : undefined;
    if ((init?.redirect ?? given?.redirect ?? "follow") !== "follow") return true;
    // A service worker may not answer a form with a response that was redirected.
    const isRelay = !!scope.ServiceWorkerGlobalScope && (init?.method ?? given?.method ?? "GET") !== "GET";
    return isRelay || init?.body instanceof ReadableStream;
  }

  /** @param {unknown} self @param {unknown[]} args */
  async function fetchRestartably(self, args) {
    const request = construct(Request, args);
    const spare = request.clone();
    const { method, url } = request;
    report({ method, url, change: 1 });
    /** @type {Response} */
    const response = await apply(fetch, self, [request]).finally(() => report({ method, url, change: -1 }));
    return response.statusText === marks.restart ? apply(fetch, self, [spare]) : response;
  }

  scope.fetch = new Proxy(fetch, {
    apply: (_, self, args) =>
      mustNotRedirect(args[0], args[1]) ? fetchRestartably(self, args) : apply(fetch, self, args),
  });

  /** By number, the responses that wait to hear whose redirect they are. @type {Map<number, (copy?: Copy) => void>} */
  const waiting = new Map();
  const asked = new WeakSet();
  let numbers = 0;

  /** @param {Response} response @returns {Promise<Response>} */
  async function replaceIfOurs(response) {
    const number = numbers++;
    asked.add(response);
    /** @type {Copy | undefined} */
    const copy = await new Promise((resolve) => {
      waiting.set(number, resolve);
      setTimeout(resolve, 1000);
      report({ number, url: response.url });
    });
    waiting.delete(number);
    if (!copy) return response;
    const body = copy.body ? Uint8Array.from(atob(copy.body), (letter) => letter.charCodeAt(0)) : null;
    return apply(fetch, scope, [response.url, { ...copy, body, redirect: "manual" }]);
  }

  return {
    /** A saved `fetch` that stops at redirects is out of reach until its promise looks for a `then`. */
    watchResponses() {
      /** @this {Response} */
      function get() {
        if (this === Response.prototype || this.type !== "opaqueredirect" || asked.has(this))
          return undefined;
        return (/** @type {any[]} */ ...settlers) => replaceIfOurs(this).then(...settlers);
      }
      defineProperty(Response.prototype, "then", { get, configurable: true });
    },
    answer: (/** @type {{number: number, copy?: Copy}} */ { number, copy }) => waiting.get(number)?.(copy),
  };
}
