"""An editor on the other end of a real `grepo lsp`. It fails at any byte that is not protocol."""

import itertools
import json
import os
import re
import subprocess
import sysconfig
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

GREPO = str(Path(sysconfig.get_path("scripts")) / "grepo")
MEDDLING = Path(__file__).parent / "meddling"
PATIENCE = 300

PRICES = """\
def unit_price(cost, count):
    cost = float(cost)
    return cost / count


def format_currency(amount):
    return f"{amount:.2f} EUR"
"""
SHOP = {
    "shop/__init__.py": "",
    "shop/prices.py": PRICES,
    "shop/cart.py": """
        from shop.prices import unit_price


        class Cart:
            def total(self):
                return sum(unit_price(cost, count) for cost, count in self.lines)
    """,
    "tests/test_prices.py": """
        from shop.prices import unit_price


        def test_unit_price():
            assert unit_price(6, 3) == 2
    """,
}
CRASH = """\
unit_price raises ZeroDivisionError when count is zero

Traceback (most recent call last):
  File "/srv/app/shop/cart.py", line 6, in total
    return sum(unit_price(cost, count) for cost, count in self.lines)
  File "/srv/app/shop/prices.py", line 3, in unit_price
    return cost / count
ZeroDivisionError: float division by zero
"""
MODERN = {
    "workspace": {"codeLens": {"refreshSupport": True}},
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "publishDiagnostics": {"versionSupport": True},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": [""]}}},
    },
}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Editor:
    """Documents are named by a path from `root`, or by a URI."""

    def __init__(self, root, arguments, log, env=None):
        self.root, self.log = root, log
        self.received = []  # The server's requests and notifications.
        self.diagnostics = {}  # The latest, by URI.
        self._replies, self._stray, self._has_ended = {}, None, False
        self._numbers = itertools.count(1)
        self._news, self._writing = threading.Condition(), threading.Lock()
        self._open = set()
        paths = filter(None, [str(MEDDLING), os.environ.get("PYTHONPATH")])
        meddling = {"PYTHONPATH": os.pathsep.join(paths), "TEST_GATE": str(log.parent)}
        with log.open("wb") as stderr:
            self.process = subprocess.Popen(
                [GREPO, "lsp", *arguments],
                cwd=log.parent,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=os.environ | meddling | (env or {}),
            )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def initialize(self, folders=None, capabilities=MODERN, options=None, **more):
        folders = [self.root] if folders is None else folders
        params = {
            "processId": None,
            "capabilities": capabilities,
            "initializationOptions": options,
            "workspaceFolders": [{"uri": one.as_uri(), "name": one.name} for one in folders],
        }
        self.handshake = self.request("initialize", params | more)
        self.notify("initialized", {})
        return self

    def notify(self, method, params=None):
        self._write({"method": method, "params": params})

    def send(self, method, params=None):
        self._write({"id": (number := next(self._numbers)), "method": method, "params": params})
        return number

    def reply(self, number):
        self.until(lambda: number in self._replies)
        return self._replies.pop(number)

    def result(self, number):
        reply = self.reply(number)
        assert "error" not in reply, reply
        return reply["result"]

    def request(self, method, params=None):
        return self.result(self.send(method, params))

    def begin(self, command, *arguments, **more):
        params = {"command": f"grepo.{command}", "arguments": arguments}
        return self.send("workspace/executeCommand", params | more)

    def command(self, command, *arguments):
        return self.result(self.begin(command, *arguments))

    def refusal(self, command, *arguments):
        error = self.reply(self.begin(command, *arguments))["error"]
        return error["code"], error["message"]

    def localize(self, issue=CRASH, **options):
        return self.command("localizeIssue", {"issue": issue} | options)

    def suspect(self, path="shop/prices.py", name="unit_price"):
        return {"root": self.root.as_uri(), "path": path, "name": name}

    def uri(self, path):
        return path if ":" in path else (self.root / path).as_uri()

    def open(self, path, text=None):
        text = (self.root / path).read_bytes().decode() if text is None else text
        item = {"uri": self.uri(path), "languageId": "python", "version": 0, "text": text}
        self._open.add(path)
        self.notify("textDocument/didOpen", {"textDocument": item})

    def edit(self, path, *changes):
        """A change is the whole text, or `(row, column, row, column, text)`. Gives the version."""
        events = [
            {"text": one} if isinstance(one, str) else {"range": span(*one[:4]), "text": one[4]}
            for one in changes
        ]
        document = {"uri": self.uri(path), "version": next(self._numbers)}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": events})
        return document["version"]

    def close(self, path):
        self._open.remove(path)
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(path)}})

    def configure(self, **settings):
        self.notify("workspace/didChangeConfiguration", {"settings": {"grepo": settings}})

    def lenses(self, path):
        return self.request("textDocument/codeLens", {"textDocument": {"uri": self.uri(path)}})

    def hover(self, path, row):
        position = {"line": row, "character": 0}
        params = {"textDocument": {"uri": self.uri(path)}, "position": position}
        return self.request("textDocument/hover", params)

    def actions(self, path, selection, **context):
        params = {"textDocument": {"uri": self.uri(path)}, "range": span(*selection)}
        context["diagnostics"] = []
        return self.request("textDocument/codeAction", params | {"context": context})

    def focus(self, *suspect):
        """The row and column that a jump would land on, or None."""
        found = self.command("locateSuspect", self.suspect(*suspect))
        return found and tuple(found["range"]["start"].values())

    def lens_rows(self, path):
        return [lens["range"]["start"]["line"] for lens in self.lenses(path)]

    def hint_rows(self, path):
        return [one["range"]["start"]["line"] for one in self.diagnostics.get(self.uri(path), [])]

    def sent(self, method):
        return [one.get("params") for one in list(self.received) if one["method"] == method]

    def until(self, condition):
        """Waits for messages that make it true."""
        with self._news:
            self._news.wait_for(lambda: self._has_ended or condition(), PATIENCE)
            assert self._stray is None, f"stdout had {self._stray!r}"
            value = condition()
            assert value, self.log.read_text()[-3000:]
            return value

    @contextmanager
    def gate(self):
        """Gives a function that waits until the server is held. See `meddling/`."""
        closed = self.log.with_name(f"closed-{next(self._numbers)}")
        reached = self.log.with_name(f"reached-{closed.name}")
        closed.touch()
        try:
            yield lambda: eventually(reached.exists)
        finally:
            closed.unlink()

    @contextmanager
    def held_search(self, **more):
        """Gives the id of a search that has read the code, and goes on when the block ends."""
        subprocess.run(["git", "tag", "-f", "held"], cwd=self.root, check=True, capture_output=True)
        with self.gate() as reached:
            number = self.begin("localizeIssue", {"issue": CRASH, "top": 1, "good": "held"}, **more)
            reached()
            yield number

    def reset(self):
        for path in list(self._open):
            self.close(path)
        self.configure()
        self.command("clearSuspects")
        self.received.clear()

    def wait(self):
        """The exit code, once stdout has ended too."""
        code = self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)
        self.until(lambda: self._has_ended)
        return code

    def quit(self):
        with self._writing, suppress(BrokenPipeError):
            self.process.stdin.close()
        return self.wait()

    def _write(self, message):
        text = json.dumps({"jsonrpc": "2.0"} | message, ensure_ascii=False)
        body = text.encode(errors="surrogateescape")  # Lets a test send bytes that are not UTF-8.
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _read(self):
        with self.process.stdout as stream:
            while line := stream.readline():
                header = re.fullmatch(rb"Content-Length: (\d+)\r\n", line)
                if not header:
                    self._stray = line
                    break
                while stream.readline().strip():
                    pass
                self._take(json.loads(stream.read(int(header[1]))))
        with self._news:
            self._has_ended = True
            self._news.notify_all()

    def _take(self, message):
        if "id" in message and "method" in message:
            shown = {"success": True} if message["method"] == "window/showDocument" else None
            with suppress(ValueError, BrokenPipeError):  # The test has ended the session.
                self._write({"id": message["id"], "result": shown})
        with self._news:
            if "method" in message:
                self.received.append(message)
            else:
                self._replies[message["id"]] = message
            if message.get("method") == "textDocument/publishDiagnostics":
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            self._news.notify_all()


def span(first, start, last, end):
    return {"start": {"line": first, "character": start}, "end": {"line": last, "character": end}}


@pytest.fixture(name="span", scope="session")
def span_fixture():
    return span


@pytest.fixture(name="eventually", scope="session")
def eventually_fixture():
    return eventually


@pytest.fixture(scope="session")
def crash():
    """A report on the shop, whose fix plainly belongs in `unit_price`."""
    return CRASH


@pytest.fixture(scope="session")
def prices():
    return PRICES


@pytest.fixture(scope="session")
def make_shop(make_repo):
    return lambda files=None, path=None: make_repo(SHOP | (files or {}), path)


@pytest.fixture
def large_shop(make_shop):
    """A gate holds its indexing at the last of 254 files."""
    parts = {f"shop/part{n}.py": f"def part{n}():\n    return {n}\n" for n in range(250)}
    return make_shop(parts | {"warehouse/held.py": "STOCK = 0\n"})


@pytest.fixture
def start(tmp_path_factory):
    """`start(root, *arguments)` gives an editor with a server of its own, before the handshake."""
    editors = []

    def start(root, *arguments, env=None):
        editors.append(Editor(root, arguments, tmp_path_factory.mktemp("editor") / "log", env))
        return editors[-1]

    yield start
    for editor in editors:
        editor.quit()


@pytest.fixture(scope="session")
def shared(make_shop, tmp_path_factory):
    shop = make_shop(path=tmp_path_factory.mktemp("shared") / "my café")
    editor = Editor(shop.path, (), tmp_path_factory.mktemp("editor") / "log").initialize()
    yield editor, shop, shop.git("rev-parse", "HEAD").strip()
    assert (editor.quit(), editor.log.read_text()) == (0, "")


@pytest.fixture
def editor(shared):
    """On the shop, with nothing open or marked. Tests take turns with its one server."""
    yield shared[0]
    shared[0].reset()


@pytest.fixture
def shop(shared):
    """The repository of `editor`. It is put back afterwards."""
    _, shop, first = shared
    yield shop
    shop.git("checkout", "-q", "-f", "-B", "main", first)
    shop.git("clean", "-q", "-f", "-d")
