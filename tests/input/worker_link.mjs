/** Pairs the worker's link with a stand-in socket, feeds it the texts on stdin, and prints its answers. */
import { readFileSync } from "node:fs";
import { proof, startLink } from "../../extension/worker/link/socket.js";

const pairing = { port: 1, secret: "secret" };
const anything = new Proxy(() => {}, {
  get: (_, name) => (name === "then" || name === "stopped" ? undefined : anything),
  apply: () => anything,
});
globalThis.chrome = anything;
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
  startLink({
    ready: Promise.resolve(),
    commands: { echo: ({ word }) => word },
    greet: async () => ({}),
    screen: { greeting: async (greeting) => greeting, answer: async (_served, answer) => answer },
  });
});
socket.onopen();
const nonces = [sent[0].nonce, "theirs"];
await socket.onmessage({
  data: JSON.stringify({ nonce: nonces[1], proof: await proof(pairing, "bridge", nonces) }),
});
for (const data of JSON.parse(readFileSync(0, "utf8"))) await socket.onmessage({ data });
process.stdout.write(JSON.stringify(sent.slice(2)), () => process.exit());
