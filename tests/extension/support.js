/** Just enough of Chrome for the worker's modules to load and pair, and for the page's scripts to load. */
import { readFileSync } from "node:fs";
import { createContext, runInContext } from "node:vm";

const source = (path) => readFileSync(new URL(`../../extension/${path}`, import.meta.url), "utf8");

// Node 20 lacks it.
Promise.withResolvers ??= () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
};

/** Has every property, and does nothing when it is called. */
const inert = new Proxy(() => {}, {
  get: (_, name) => (name === "then" ? undefined : inert),
  apply: () => inert,
});

/** Call it before importing a module that uses `chrome`. Returns each debugger command as it is sent. */
export function fakeChrome(more = {}) {
  const commands = [];
  const area = () => {
    const stored = {};
    return { get: async () => stored, set: async (items) => Object.assign(stored, items), onChanged: inert };
  };
  const known = {
    storage: { session: area(), local: area() },
    debugger: {
      getTargets: async () => [],
      sendCommand: async (_target, method, { requestId, url }) =>
        commands.push([method, requestId, ...(url ? [url] : [])]),
    },
    runtime: {
      getURL: String,
      getManifest: () => ({ version: "1" }),
      onStartup: inert,
      onInstalled: inert,
      onMessage: inert,
    },
    ...more,
  };
  globalThis.chrome = new Proxy(known, { get: (_, name) => known[name] ?? inert });
  return commands;
}

/** Pairs the worker with a stand-in bridge. `sent` is what the worker says from then on. */
export async function pair(commands = {}) {
  const { proof, startLink } = await import("../../extension/worker/link/socket.js");
  const pairing = { port: 1, secret: "secret" };
  globalThis.fetch = async () => Response.json(pairing, { headers: { server: "tabwarden" } });
  const sent = [];
  const socket = await new Promise((opened) => {
    globalThis.WebSocket = class {
      static OPEN = 1;
      readyState = 1;
      constructor() {
        opened(this);
      }
      send = (text) => sent.push(JSON.parse(text));
      close() {
        throw new Error("The worker closed the link.");
      }
    };
    const screen = {
      greeting: async (greeting) => greeting,
      answer: async (_served, answer) => answer,
      event: ({ details }, send) => send(details),
    };
    startLink({ ready: Promise.resolve(), commands, greet: async () => ({}), linked() {}, screen });
  });
  socket.onopen();
  const nonces = [sent[0].nonce, "theirs"];
  const receive = (data) => socket.onmessage({ data });
  await receive(JSON.stringify({ nonce: nonces[1], proof: await proof(pairing, "bridge", nonces) }));
  sent.length = 0;
  return { sent, receive };
}

/** Runs page scripts in order, with no DOM behind them. Returns a function that evaluates among them. */
export function loadPageScripts(paths, globals = {}) {
  const context = createContext({ AbortController, ...globals });
  for (const name of ["window", "top", "parent"]) context[name] = inert;
  for (const name of ["MutationObserver", "CSSStyleSheet"]) context[name] = class {};
  runInContext("Promise.withResolvers ??= () => ({})", context);
  for (const path of paths) runInContext(source(path), context, { filename: path });
  return (expression) => runInContext(expression, context);
}
