import json
import os
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from grepo.engine import Engine
from grepo_model.request import Request

REQUIRED = os.environ.get("GREPO_TEST_TOOLS") == "required"  # A fixture clears it later.
CHECKOUT = Path(__file__).parents[3]
TOOLS = CHECKOUT / ".tools"
# Each group is one dimension of the tiny encoder. Its last words are in no code of the shop.
SYNONYMS = (
    ("receipt", "mailbox", "deliver", "invoice", "postman"),
    ("currency", "eur", "money", "francs"),
    ("cart", "lines", "basket"),
    ("price", "cost", "expensive"),
)
AXES = {word: axis for axis, group in enumerate(SYNONYMS, 1) for word in group}


def write_encoder(folder, weights="model.onnx", files=None):
    """A real ONNX model and tokenizer, which know a few synonyms and nothing else."""
    from onnx import TensorProto, helper, numpy_helper, save

    table = np.eye(len(SYNONYMS) + 1, dtype=np.float32)[[0, *AXES.values()]]
    table[0] *= 0.01
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "synonyms",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    (folder / weights).parent.mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    save(model, folder / weights)
    return write_tokenizer(folder, files)


def write_modernbert(folder, dtype="float32", prefix=""):
    """With random weights. Of its three layers, the second sees only two tokens to each side."""
    import ml_dtypes  # noqa: F401  It teaches numpy bfloat16.
    from safetensors.numpy import save_file

    shapes = {"embeddings.tok_embeddings": (20, 16), "embeddings.norm": (16,), "final_norm": (16,)}
    layer = {"attn_norm": (16,), "attn.Wqkv": (48, 16), "attn.Wo": (16, 16)}
    layer |= {"mlp_norm": (16,), "mlp.Wi": (48, 16), "mlp.Wo": (16, 24)}
    shapes |= {f"layers.{n}.{name}": shape for n in range(3) for name, shape in layer.items()}
    del shapes["layers.0.attn_norm"]
    draw = np.random.RandomState(0).randint  # Its stream is frozen, and each type holds these.
    weights = {name: draw(-8, 9, shape) / 16 + (len(shape) == 1) for name, shape in shapes.items()}
    folder.mkdir()
    tensors = {f"{prefix}{name}.weight": array.astype(dtype) for name, array in weights.items()}
    save_file(tensors, folder / "model.safetensors")
    config = {
        "model_type": "modernbert",
        "hidden_activation": "gelu",
        "hidden_size": 16,
        "num_attention_heads": 2,
        "num_hidden_layers": 3,
        "global_attn_every_n_layers": 2,
        "global_rope_theta": 80000,
        "local_attention": 4,
        "local_rope_theta": 100.0,
        "norm_eps": 1e-5,
    }
    return write_tokenizer(folder, {"config.json": config})


def write_tokenizer(folder, files):
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "vocab": {word: number for number, word in enumerate(("[UNK]", *AXES))},
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    for name, content in {"tokenizer.json": tokenizer, **(files or {})}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.fixture(scope="session")
def make_encoder():
    return write_encoder


@pytest.fixture(scope="session")
def make_modernbert():
    return write_modernbert


@pytest.fixture
def encoder(tmp_path):
    return write_encoder(tmp_path / "synonyms")


@pytest.fixture
def ask(shop):
    """`ask(issue, **settings)` localizes in the shop, in this process."""

    def localize(issue, at=None, **given):
        with closing(Engine(shop.path, given=given)) as engine:
            return engine.localize(Request(issue, at=at))

    return localize


@pytest.fixture
def user_file(tmp_path, monkeypatch):
    path = tmp_path / "config/settings.toml"
    path.parent.mkdir()
    path.touch()
    monkeypatch.setenv("GREPO_CONFIG", str(path))
    return path


class FakeServer(ThreadingHTTPServer):
    """Its `answer(path, body)` gives a status, headers, and bytes or pieces of them."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
            self.server.requests.append((self.path, self.headers["Authorization"], body))
            self.server.headers.append(str(self.headers))
            status, headers, data = self.server.answer(self.path, body)
            is_whole = isinstance(data, bytes)
            self.send_response(status)
            for name, value in ({"Content-Length": len(data)} if is_whole else {}).items():
                self.send_header(name, value)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.writelines([data] if is_whole else data)

        do_HEAD = do_POST = do_GET

        def log_message(self, *arguments):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}", []
        self.headers = []

    def handle_error(self, request, address):
        """A client that ran out of time has hung up."""

    @contextmanager
    def running(self):
        with self:
            threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
            yield self
            self.shutdown()


class FakeLlm(FakeServer):
    """Speaks OpenAI's protocol. It answers each question from `knows`, by its schema's fields."""

    def __init__(self):
        super().__init__()
        self.models, self.status, self.seconds = ["small"], 200, 0
        self.knows = {"entities": [], "keywords": ["cost"], "queries": ["divide cost by count"]}
        self.quirk = lambda body, content: None  # It may give another answer to a question.

    def answer(self, path, body):
        time.sleep(self.seconds)
        if self.status != 200:
            return self.status, {}, b""
        if path == "/v1/models":
            reply = {"data": [{"id": name} for name in self.models] or None}  # As Ollama's is.
        elif body["model"] not in self.models:
            return 404, {}, b'{"error": {"message": "model not found"}}'
        else:
            fields = body["response_format"]["json_schema"]["schema"]["properties"]
            content = json.dumps({field: self.knows.get(field) for field in fields})
            if other := self.quirk(body, content):
                return other
            reply = {"choices": [{"message": {"content": f"```json\n{content}\n```"}}]}
        return 200, {}, json.dumps(reply).encode()

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for _, _, body in self.requests if body]


class FakeHub(FakeServer):
    """Has one model: `acme/synonyms`, until it is told to serve another."""

    def __init__(self, folder):
        super().__init__()
        self.status, self.weights_status = 200, 200
        self.serve("acme/synonyms", folder)

    def serve(self, name, folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        self.files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
        self.name = name

    def answer(self, path, body):
        if f"/{self.name}/" not in f"{path}/" or self.status != 200:
            return (404 if self.status == 200 else self.status), {}, b"{}"
        if path.startswith("/api/"):
            listed = [{"rfilename": name} for name in self.files]
            return 200, {}, json.dumps({"id": self.name, "siblings": listed}).encode()
        name = path.split("/", 5)[5]
        if name not in self.files:
            return 404, {"X-Error-Code": "EntryNotFound"}, b"{}"
        headers = {"X-Repo-Commit": "a" * 40, "ETag": f'"{list(self.files).index(name):040}"'}
        return self.weights_status if name.endswith(".onnx") else 200, headers, self.files[name]


@pytest.fixture
def llm():
    with FakeLlm().running() as server:
        yield server


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """For commands: Hugging Face's client reads its variables once in a process."""
    with FakeHub(write_encoder(tmp_path / "hosted", "onnx/model.onnx")).running() as server:
        for name in [name for name in os.environ if name.startswith("HF_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        yield server


@pytest.fixture(scope="session")
def converted():
    """`converted(name, file)` is a real model from Hugging Face. It is kept for the next run."""

    def convert(name, file):
        if not (target := TOOLS / "models" / file).exists():
            if not REQUIRED:
                pytest.skip(f"downloads {name}: set GREPO_TEST_TOOLS=required")
            target.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=target.parent) as scratch:
                command = [sys.executable, CHECKOUT / "benchmarks/convert.py", name, file]
                environment = os.environ | {"HF_HOME": scratch}
                subprocess.run(command, cwd=scratch, env=environment, check=True)
                Path(scratch, file).rename(target)
        return target

    return convert


@pytest.fixture
def real_hub(monkeypatch):
    if not (REQUIRED or (TOOLS / "models/hub").exists()):
        pytest.skip("downloads a model: set GREPO_TEST_TOOLS=required")
    monkeypatch.setenv("HF_HOME", str(TOOLS / "models/hub"))


@pytest.fixture
def llama_cpp(monkeypatch):
    """Gives commands llama-cpp-python, and one core: its threads spin while they wait for more."""
    if not find_spec("llama_cpp"):
        if not (REQUIRED or (TOOLS / "llm-packages").exists()):
            pytest.skip("needs llama-cpp-python: run .ci/tools")
        monkeypatch.setenv("PYTHONPATH", str(TOOLS / "llm-packages"), prepend=os.pathsep)
        monkeypatch.setenv("LLAMA_CPP_LIB_PATH", str(TOOLS / "llm/lib"))
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)
