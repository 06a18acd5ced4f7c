/** The two ends of `page/checkpoint.js`: what calls it from the page's world, and what answers it. */
import { notify } from "../link/socket.js";
import { CHECKPOINT, updateBlocking } from "./blocking.js";
import { bodyOf } from "./bodies.js";
import { driven } from "./driven.js";
import { addRealmScript } from "./realms.js";
import { writesReachedHold } from "./unheld.js";
import { mayStartWorker } from "./unholdable.js";

/** By question, how long a write may take to start. The page waits meanwhile. @type {Record<string, number>} */
const STARTING_MS = { after: 0, worker: 50, form: 500 };

/** Runs in the page's world. Unless a checkpoint is up, nothing listens to its events. */
function callCheckpoint() {
  const scope = /** @type {any} */ (globalThis);
  if (!scope.document) return {};
  const { AbortController, AbortSignal, CustomEvent, Proxy: Wrapper, Request } = scope;
  const { apply, construct } = Reflect;
  const { stringify } = JSON;
  const dispatch = scope.dispatchEvent.bind(scope);
  /** Only text crosses to the extension's world. @param {string} stage @param {Write} [write] */
  function passes(stage, write) {
    const detail = stringify({ __proto__: null, ...write, during: scope.event?.type });
    return dispatch(new CustomEvent(`tabwarden:${stage}`, { cancelable: true, detail }));
  }

  /** @typedef {{method: string, url: string, resource: string, text?: string}} Write */
  /** @param {unknown} method @param {unknown} url @returns {Write | undefined} Nothing for a request that only reads. */
  const writeOf = (method, url, resource = "Fetch") =>
    typeof method === "string" && !/^(GET|HEAD)$/i.test(method)
      ? { method: method.toUpperCase(), url: `${url}`, resource }
      : undefined;
  /** @param {any[]} args */
  const fetched = ([input, init]) =>
    input instanceof Request
      ? writeOf(init?.method ?? input.method, input.url)
      : writeOf(init?.method, input);

  /**
   * @param {any} owner @param {string} name @param {(args: any[], self: any) => Write | undefined} describe
   * @param {(self: any) => unknown} refuse
   */
  function guard(owner, name, describe, refuse) {
    if (!owner[name]) return;
    owner[name] = new Wrapper(owner[name], {
      /** @param {() => unknown} send @param {unknown} self @param {unknown[]} args */
      apply(send, self, args) {
        const write = describe(args, self);
        if (write && !passes("before", write)) return refuse(self);
        if (!write && scope.event?.type === "click") passes("reading");
        const result = apply(send, self, args);
        if (write) passes("after");
        return result;
      },
    });
  }

  const opened = new WeakMap();
  const xhr = scope.XMLHttpRequest.prototype;
  xhr.open = new Wrapper(xhr.open, {
    /** @param {() => unknown} open @param {object} self @param {unknown[]} args */
    apply(open, self, args) {
      apply(open, self, args);
      opened.set(self, writeOf(args[0], args[1]));
    },
  });
  const failLater = (/** @type {EventTarget} */ request) =>
    void setTimeout(() => request.dispatchEvent(new ProgressEvent("error")));
  guard(xhr, "send", (_, self) => opened.get(self), failLater);
  guard(scope, "fetch", fetched, () => Promise.reject(new TypeError("Failed to fetch")));
  guard(
    scope.Navigator.prototype,
    "sendBeacon",
    ([url]) => writeOf("POST", url, "Ping"),
    () => false,
  );
  /** A field can hide the form's own property. @param {string} name @param {HTMLFormElement} form */
  const formProperty = (name, form) => Reflect.get(scope.HTMLFormElement.prototype, name, form);
  const submitted = (/** @type {unknown} */ _, /** @type {HTMLFormElement} */ form) =>
    writeOf(formProperty("method", form), formProperty("action", form), "Document");
  guard(scope.HTMLFormElement.prototype, "submit", submitted, () => {});

  // In two steps, or the search for scripts that save `send` would find this one.
  const socket = scope.WebSocket.prototype;
  socket.send = new Wrapper(socket.send, {
    /** @param {() => unknown} send @param {WebSocket} self @param {unknown[]} args */
    apply(send, self, args) {
      const text = typeof args[0] === "string" ? args[0] : undefined;
      if (passes("message", { method: "SEND", url: self?.url, resource: "WebSocket", text }))
        apply(send, self, args);
    },
  });

  if (scope.fetchLater) {
    scope.fetchLater = new Wrapper(scope.fetchLater, {
      /** The browser sends it after the page has gone, unless it is aborted first. @param {() => {activated: boolean}} defer @param {unknown} self @param {any[]} args */
      apply(defer, self, args) {
        const write = fetched(args);
        if (!write) return apply(defer, self, args);
        const [input, init] = args;
        const refusal = new AbortController();
        const signal = AbortSignal.any([refusal.signal, init?.signal ?? input.signal].filter(Boolean));
        const result = apply(defer, self, [input, { ...init, signal }]);
        const check = () => result.activated || passes("before", write) || refusal.abort();
        scope.addEventListener("pagehide", check, { signal });
        check();
        return result;
      },
    });
  }
  for (const { prototype } of [scope.Worker, scope.ServiceWorker].filter(Boolean)) {
    prototype.postMessage = new Wrapper(prototype.postMessage, {
      /** @param {() => unknown} post @param {unknown} self @param {unknown[]} args */
      apply(post, self, args) {
        apply(post, self, args);
        passes("told-worker");
      },
    });
  }
  if (scope.SharedWorker) {
    scope.SharedWorker = new Wrapper(scope.SharedWorker, {
      /** @param {any} kind @param {unknown[]} args @param {any} subclass */
      construct(kind, args, subclass) {
        if (!passes("shared-worker", { method: "SEND", url: `${args[0]}`, resource: "WebSocket" }))
          throw new DOMException("The shared worker was blocked.", "SecurityError");
        return construct(kind, args, subclass);
      },
    });
  }
  return {};
}

export const installCheckpoint = () => addRealmScript({ name: "checkpoint", install: callCheckpoint });

/** A write that a page's checkpoint kept from starting. @param {number} tabId @param {Pick<Protocol.WriteUnheld, "method" | "url" | "resource" | "gap"> & {text?: string}} write */
export function reportRefused(tabId, { method, url, resource, gap, text }) {
  const contentType = resource === "Document" ? "application/x-www-form-urlencoded" : "";
  const bytes = Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
  const postDataEntries = [text === undefined ? {} : { bytes: btoa(bytes) }];
  const body = bodyOf({ postDataEntries }, contentType);
  notify("unheld", { tabId, method, url, resource, gap, contentType, ...body, sent: false });
}

/** @param {{url: string}} request */
export const isCheckpoint = ({ url }) => url.startsWith(CHECKPOINT);

/** An answer by way of the debugger shows that it is still there. @param {AttachedTab} tab @param {any} params Of Fetch.requestPaused. @param {string} [sessionId] */
export async function answerCheckpoint(tab, { requestId, request }, sessionId) {
  const [question, script] = request.url.slice(CHECKPOINT.length).split("?");
  const drive = driven.get(tab.id);
  let verdict = "held";
  try {
    if (question in STARTING_MS) await writesReachedHold(tab.id, STARTING_MS[question]);
    if (question === "shared-worker" && drive && !drive.startedSharedWorker) {
      drive.startedSharedWorker = true;
      await updateBlocking();
    }
    if (question === "shared-worker" && script) {
      verdict = "unholdable";
      if (await mayStartWorker(tab, decodeURIComponent(script))) verdict = "held";
    }
  } finally {
    const responseHeaders = [{ name: "Access-Control-Allow-Origin", value: "*" }];
    const answer = { requestId, responseCode: 200, responseHeaders, body: btoa(verdict) };
    await tab.send("Fetch.fulfillRequest", answer, sessionId);
  }
}
