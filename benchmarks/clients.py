"""The two servers as their clients see them, with no library in between to add time."""

import json
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import IO, Any, Self

import click

GREPO = (sys.executable, "-m", "grepo")


class Client(ABC):
    """Starts a server in a folder and shakes hands. The server ends with the `with` block."""

    command: str
    library: str  # What any such server has to import.

    def __init__(self, folder: Path) -> None:
        pipe = subprocess.PIPE
        self.folder = folder
        self.process = subprocess.Popen([*GREPO, self.command], cwd=folder, stdin=pipe, stdout=pipe)
        assert self.process.stdin
        assert self.process.stdout
        self._input: IO[bytes] = self.process.stdin
        self._output: IO[bytes] = self.process.stdout
        self.notifications = 0
        self._requests = 0
        self._shake_hands()

    @abstractmethod
    def localize(self, issue: str) -> dict[str, Any]: ...

    @abstractmethod
    def status(self) -> dict[str, Any]: ...

    @abstractmethod
    def look_at(self, path: str, name: str) -> None:
        """What a user does next with a result."""

    @abstractmethod
    def _shake_hands(self) -> None: ...

    @abstractmethod
    def _frame(self, message: bytes) -> bytes: ...

    @abstractmethod
    def _receive(self) -> bytes: ...

    def _call(self, method: str, **params: object) -> Any:
        self._requests += 1
        self._send(id=self._requests, method=method, params=params)
        while "method" in (message := json.loads(self._receive())):
            if "id" in message:
                self._send(id=message["id"], result=None)
            self.notifications += 1
        if "error" in message:
            raise click.ClickException(f"the server failed: {message['error']}")
        return message["result"]

    def _send(self, **message: object) -> None:
        self._input.write(self._frame(json.dumps({"jsonrpc": "2.0", **message}).encode()))
        self._input.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.communicate()


class McpClient(Client):
    command, library = "mcp", "mcp.server.mcpserver"

    def localize(self, issue: str) -> dict[str, Any]:
        return self._use("localize_bug", issue=issue)

    def look_at(self, path: str, name: str) -> None:
        self._use("inspect_symbol", symbol=f"{path}::{name}")
        self.status()

    def status(self) -> dict[str, Any]:
        return self._use("index_status")

    def reply(self, tool: str, **arguments: object) -> dict[str, Any]:
        reply = self._call("tools/call", name=tool, arguments=arguments, _meta={"progressToken": 1})
        if reply.get("isError"):
            raise click.ClickException(f"the server failed: {reply['content']}")
        return dict(reply)

    def _use(self, tool: str, **arguments: str) -> dict[str, Any]:
        return dict(self.reply(tool, **arguments)["structuredContent"])

    def _shake_hands(self) -> None:
        client = {"name": "benchmark", "version": "1"}
        self._call("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        self._call("tools/list")

    def _frame(self, message: bytes) -> bytes:
        return message + b"\n"

    def _receive(self) -> bytes:
        return self._output.readline()


class LspClient(Client):
    command, library = "lsp", "pygls.lsp.server"

    def localize(self, issue: str) -> dict[str, Any]:
        return dict(self._execute("grepo.localizeIssue", issue=issue))

    def look_at(self, path: str, name: str) -> None:
        """Opens its file, types a line, reads the marks, and closes the file without saving."""
        file = self.folder / path
        document = {"uri": file.as_uri()}
        opened = {"languageId": "python", "version": 1, "text": file.read_text(encoding="utf-8")}
        self._notify("didOpen", textDocument=document | opened)
        top = {end: {"line": 0, "character": 0} for end in ("start", "end")}
        typed = [{"range": top, "text": f"# typed {self._requests}\n"}]
        self._notify("didChange", textDocument=document | {"version": 2}, contentChanges=typed)
        self._execute("grepo.describeSuspect", root=self.folder.as_uri(), path=path, name=name)
        for lens in self._call("textDocument/codeLens", textDocument=document):
            self._call("textDocument/hover", textDocument=document, position=lens["range"]["start"])
        self._notify("didClose", textDocument=document)

    def status(self) -> dict[str, Any]:
        return dict(self._execute("grepo.indexStatus"))

    def _execute(self, command: str, **argument: str) -> Any:
        return self._call("workspace/executeCommand", command=command, arguments=[argument])

    def _notify(self, event: str, **params: object) -> None:
        self._send(method=f"textDocument/{event}", params=params)

    def _shake_hands(self) -> None:
        capabilities = {
            "window": {"workDoneProgress": True},
            "workspace": {"codeLens": {"refreshSupport": True}},
            "textDocument": {"publishDiagnostics": {}},
        }
        self._call("initialize", rootUri=self.folder.as_uri(), capabilities=capabilities)
        self._send(method="initialized", params={})

    def _frame(self, message: bytes) -> bytes:
        return b"Content-Length: %d\r\n\r\n%b" % (len(message), message)

    def _receive(self) -> bytes:
        headers = dict(line.split(b":", 1) for line in iter(self._output.readline, b"\r\n"))
        return self._output.read(int(headers[b"Content-Length"]))
