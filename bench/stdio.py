"""The least of an MCP client. The SDK's would add its own cost, which grows with a reply, to every timing."""

import itertools
import json
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any


class BenchError(Exception):
    """A measurement cannot be made, or cannot be trusted."""


class McpServer:
    def __init__(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        self._log = folder / "mcp.log"
        self._ids = itertools.count(1)
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        client = {"name": "bench", "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        text, is_error = self.answer(tool, arguments)
        if is_error:
            raise BenchError(f"{tool} {json.dumps(arguments)} failed: {text[:600]}")
        return text

    def answer(self, tool: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        """The text, and whether it is marked as an error."""
        result = self._request("tools/call", name=tool, arguments=arguments)
        return "\n".join(block.get("text", "") for block in result["content"]), bool(result.get("isError"))

    def close(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=10)
        self.process.kill()
        self.process.wait()

    def _send(self, **message: Any) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def _request(self, method: str, **params: Any) -> Any:
        assert self.process.stdout
        number = next(self._ids)
        self._send(id=number, method=method, params=params)
        for message in map(json.loads, self.process.stdout):
            if message.get("id") == number and "method" not in message:
                if "error" in message:
                    raise BenchError(f"{method} failed: {message['error']['message'][:600]}")
                return message["result"]
        said = self._log.read_text(encoding="utf-8", errors="replace")[-600:]
        raise BenchError(f"The MCP server ended during {method}. It said: {said}")
