/**
 * The official TypeScript MCP client, with its default timeouts. It prints the revision that it agreed on
 * and the tools, then makes one call for each line that it reads, and prints each result as a line.
 */
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { name, mode, url, key, command, args } = JSON.parse(process.argv[2]);
const print = (value) => console.log(JSON.stringify(value));

const versionNegotiation = { mode: mode === "legacy" ? mode : { pin: mode } };
const client = new Client({ name, version: "1" }, { versionNegotiation });
const requestInit = { headers: { Authorization: `Bearer ${key}` } };
await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit })
    : new StdioClientTransport({ command, args, env: process.env }),
);
print({ revision: client.getNegotiatedProtocolVersion(), ...(await client.listTools()) });
for await (const line of createInterface({ input: process.stdin }))
  print(await client.callTool(JSON.parse(line)));
await client.close();
