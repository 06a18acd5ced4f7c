/** What belongs to the whole browser profile: its cookies and the clipboard. */
import { ignore } from "../fault.js";
import { AttachedTab, needDebugger } from "./attached.js";

/**
 * The debugger needs a tab. A blank one of our own keeps every page from seeing what passes through.
 * @template T @param {(send: (method: string, params: Record<string, unknown>) => Promise<any>) => Promise<T>} work
 */
async function inBlankTab(work) {
  const { id = -1 } = await chrome.tabs.create({ url: "about:blank", active: false });
  const tab = new AttachedTab(id);
  try {
    while ((await chrome.tabs.get(id)).status === "loading") await tab.nextChange(10);
    await needDebugger(tab, "This");
    return await work((method, params) => tab.bounded(tab.send(method, params)));
  } finally {
    await chrome.tabs.remove(id).catch(ignore);
  }
}

/** The cookies that a request to `url` would carry, without their values. @param {Protocol.ListCookies} request */
export const listCookies = ({ url, name, clear }) =>
  inBlankTab(async (send) => {
    /** @type {import("devtools-protocol").Protocol.Network.Cookie[]} */
    const all = (await send("Network.getCookies", { urls: [url] })).cookies;
    const chosen = all.filter((cookie) => name === null || cookie.name === name);
    for (const { name, domain, path, partitionKey } of clear ? chosen : [])
      await send("Network.deleteCookies", { name, domain, path, partitionKey });
    return chosen.map(({ name, domain, path, expires, httpOnly, secure, sameSite }) => ({
      name,
      domain,
      path,
      expires,
      httpOnly,
      secure,
      sameSite,
    }));
  });

/** Copies `text` if there is one, and returns what the clipboard then holds. @param {Protocol.UseClipboard} request */
export const useClipboard = ({ text, limit }) =>
  inBlankTab(async (send) => {
    /** @param {string} expression @returns {Promise<string>} */
    const evaluate = async (expression) => (await send("Runtime.evaluate", { expression })).result.value;
    /** @param {string} command */
    const edit = (command) => send("Input.dispatchKeyEvent", { type: "rawKeyDown", commands: [command] });
    await evaluate(
      'var field = document.body.appendChild(document.createElement("textarea")); field.focus()',
    );
    if (text !== null) {
      await evaluate(`field.value = ${JSON.stringify(text)}; field.select()`);
      await edit("copy");
      await evaluate('field.value = ""');
    }
    await edit("paste");
    return evaluate(`field.value.slice(0, ${limit})`);
  });
