/** The WebSocket to the bridge: pairing, requests, events, and coming back after a loss. */

import { BUILD } from "../build.js";
import { Fault, ignore, messageOf } from "../fault.js";
import { unmarked } from "../interception/seal.js";
import { publish } from "./status.js";

/** Chrome ends a worker whose socket has been silent for 30 seconds. */
const PING_MS = 20_000;
/** The pause between looks for a bridge doubles from the one to the other. */
const [FIRST_RETRY_MS, LAST_RETRY_MS] = [125, 8000];
const REJECTED_RETRY_MS = 5000;
const HANDSHAKE_MS = 5000;
const [RENAMED, STOPPED] = [1000, 4000];
/** In bytes. The bridge would close the link on a longer one. */
const MAX_MESSAGE = 256 * 1024 * 1024;

/**
 * @typedef {object} Handlers
 * @property {Promise<unknown>} ready No link is made before this.
 * @property {Answerers<Protocol.Commands>} commands
 * @property {(session: string) => Promise<Protocol.Greeting>} greet What the bridge should know from the start.
 * @property {() => void} linked Runs before any other event is sent.
 * @property {(stopped: boolean) => void} lost
 * @property {SecretScreen} screen Masks the secrets in all that is sent.
 */

/** @type {Handlers} */
let handlers;
/** @type {WebSocket | null} */
let socket = null;
let paired = false;
let connecting = false;
/** Something has changed that the attempt under way may have missed. */
let isOutdated = false;
let pause = FIRST_RETRY_MS;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let retry;

/**
 * The secret that this copy shares with one user's bridge.
 * Read anew each time, since the bridge rewrites it when its port changes.
 * @returns {Promise<{port: number, secret: string} | null>}
 */
async function readPairing() {
  try {
    return await (await fetch(chrome.runtime.getURL("pairing.json"), { cache: "no-store" })).json();
  } catch {
    return null;
  }
}

/**
 * Proves knowledge of the secret without sending it. The port is part of the proof, so that a
 * program on another port cannot pass the handshake through to the real bridge.
 * @param {{port: number, secret: string}} pairing @param {"bridge" | "extension"} speaker @param {string[]} nonces
 */
export async function proof({ port, secret }, speaker, nonces) {
  const encoder = new TextEncoder();
  const key = await crypto.subtle.importKey(
    "raw",
    encoder.encode(secret),
    { name: "HMAC", hash: "SHA-256" },
    false,
    ["sign"],
  );
  const digest = await crypto.subtle.sign("HMAC", key, encoder.encode([speaker, port, ...nonces].join(":")));
  return btoa(String.fromCharCode(...new Uint8Array(digest)));
}

/** Half of a surrogate pair is no valid UTF-8. A released form leaves its mark in its tab's address. @param {object} message */
const encode = (message) =>
  unmarked(JSON.stringify(message, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)));

/** Null for anything but a JSON object. @param {unknown} data */
function decode(data) {
  try {
    const message = JSON.parse(String(data));
    return typeof message === "object" ? message : null;
  } catch {
    return null;
  }
}

/** A UTF-16 unit is three bytes at most, so few messages need measuring. @param {string} text */
const fits = (text) => text.length * 3 <= MAX_MESSAGE || new Blob([text]).size <= MAX_MESSAGE;

export const isLinked = () => paired;

/** @template {keyof Protocol.Events} Event @param {Event} event @param {Protocol.Events[Event]} details */
export function notify(event, details) {
  const to = socket;
  if (!paired) return;
  handlers.screen.event(/** @type {Notice} */ ({ event, details }), (screened) => {
    if (paired && socket === to) to?.send(encode({ event, ...screened }));
  });
}

/** What has no id cannot be answered, and is dropped. @param {WebSocket} from @param {unknown} data */
async function serve(from, data) {
  /** @type {{id: number, op: keyof Protocol.Commands, args: never}} */
  const { id, op, args } = decode(data) ?? {};
  if (!Number.isInteger(id)) return;
  let answer;
  try {
    if (!Object.hasOwn(handlers.commands, op))
      throw new Error("The extension has no such command. Reload it.");
    answer = { result: (await handlers.commands[op](args)) ?? null };
  } catch (error) {
    answer = { fault: { code: error instanceof Fault ? error.code : "error", message: messageOf(error) } };
  }
  const unscreened = { fault: { code: "error", message: "Its answer could not be checked for secrets." } };
  const served = /** @type {Served} */ ({ op, args, result: answer.result });
  const screened = await handlers.screen.answer(served, answer).catch(() => unscreened);
  const text = encode({ id, ...screened });
  const message = `Its answer is over the limit of ${MAX_MESSAGE / 2 ** 20} MB.`;
  const sent = fits(text) ? text : encode({ id, fault: { code: "error", message } });
  if (from.readyState === WebSocket.OPEN) from.send(sent);
}

/** @param {{port: number, secret: string}} pairing */
function open(pairing) {
  const current = new WebSocket(`ws://127.0.0.1:${pairing.port}/extension`);
  const nonce = crypto.randomUUID();
  const ping = setInterval(() => notify("ping", {}), PING_MS);
  const patience = setTimeout(() => current.close(), HANDSHAKE_MS);
  let refusal = "";
  socket = current;
  const { version } = chrome.runtime.getManifest();
  /** @type {Protocol.Hello} */
  const hello = { nonce, version, build: BUILD };
  current.onopen = () => current.send(encode(hello));
  current.onmessage = async ({ data }) => {
    /** @type {Protocol.Challenge} */
    const challenge = decode(data) ?? {};
    const nonces = [nonce, challenge.nonce];
    if (challenge.proof !== (await proof(pairing, "bridge", nonces))) {
      refusal = "The bridge on this port has another pairing secret. Run `tabwarden setup` again.";
      return current.close();
    }
    clearTimeout(patience);
    /** @type {Protocol.PairingProof} */
    const own = { proof: await proof(pairing, "extension", nonces) };
    const greeting = await handlers.screen.greeting(await handlers.greet(challenge.session));
    if (current.readyState !== WebSocket.OPEN) return;
    current.onmessage = (message) => serve(current, message.data);
    current.send(encode({ ...own, ...greeting }));
    paired = true;
    handlers.linked();
    await publish("connected", `127.0.0.1:${pairing.port}`);
  };
  current.onclose = ({ code, reason }) => {
    clearInterval(ping);
    clearTimeout(patience);
    socket = null;
    if (paired && code !== STOPPED) handlers.lost(false);
    paired = false;
    if (code > STOPPED) refusal = reason;
    if (refusal) publish("rejected", refusal);
    pause = FIRST_RETRY_MS;
    retryIn(refusal ? REJECTED_RETRY_MS : pause);
  };
}

/** @param {number} delay */
function retryIn(delay) {
  clearTimeout(retry);
  retry = setTimeout(connect, delay);
}

const isStopped = async () => (await chrome.storage.local.get("stopped")).stopped;

/** Safe to call at any time. */
export async function connect() {
  isOutdated = connecting;
  if (socket || connecting) return;
  connecting = true;
  try {
    await handlers.ready;
    if (await isStopped()) return await publish("stopped");
    const pairing = await readPairing();
    // A failed WebSocket is logged as an extension error, and Chrome delays the next. A fetch is neither.
    const address = `http://127.0.0.1:${pairing?.port}/extension`;
    const probe =
      pairing && (await fetch(address, { signal: AbortSignal.timeout(HANDSHAKE_MS) }).catch(ignore));
    // Stop may have been pressed during the probe, when there was no socket to close.
    if (await isStopped()) return await publish("stopped");
    if (pairing && probe?.headers.get("server") === "tabwarden") return open(pairing);
    await publish(pairing ? "searching" : "unpaired", pairing ? `127.0.0.1:${pairing.port}` : "");
    pause = Math.min(pause * 2, LAST_RETRY_MS);
    retryIn(pause);
  } finally {
    connecting = false;
    if (isOutdated) connect();
  }
}

/** @param {Handlers} given */
export function startLink(given) {
  handlers = given;
  chrome.storage.local.onChanged.addListener(({ stopped, profile }) => {
    // The bridge learns the name as the link comes up.
    if (profile) socket?.close(RENAMED);
    if (stopped?.newValue) {
      paired = false;
      socket?.close(STOPPED, "stopped");
      handlers.lost(true);
    }
    connect();
  });
  // Timers die with the worker. These wake it.
  chrome.alarms.create("reconnect", { periodInMinutes: 0.5 });
  chrome.alarms.onAlarm.addListener(connect);
  chrome.runtime.onStartup.addListener(connect);
  // One that is loaded by a flag counts as installed anew at each start of the browser.
  chrome.runtime.onInstalled.addListener(connect);
  chrome.runtime.onMessage.addListener((message) => void (message === "popupOpened" && connect()));
  connect();
}
