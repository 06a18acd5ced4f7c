/** Pairs the worker's link with a stand-in socket, feeds it the texts on stdin, and prints its answers. */
import { readFileSync } from "node:fs";
import { fakeChrome, pair } from "../extension/support.js";

fakeChrome();
const { sent, receive } = await pair({ echo: ({ word }) => word });
for (const data of JSON.parse(readFileSync(0, "utf8"))) await receive(data);
process.stdout.write(JSON.stringify(sent), () => process.exit());
