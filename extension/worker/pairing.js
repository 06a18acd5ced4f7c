/** The secret that this copy of the extension shares with one user's bridge. */

/** Read anew each time, since the bridge rewrites it when its port changes. @returns {Promise<{port: number, secret: string} | null>} */
export async function readPairing() {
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
