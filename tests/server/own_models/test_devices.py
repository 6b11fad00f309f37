"""Which device each kind of model takes. Those that need a GPU are skipped without one."""

import json
import subprocess
import sys

import numpy as np
import pytest

from grepo import GrepoError, InputError
from grepo.cli.diagnosis import Patient, examine
from grepo_model.extras import devices

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBED = """
import json, sys
from grepo_model.extras.encoders.loading import load_encoder
from grepo_model.settings.sources import settings_from
encoder = load_encoder(settings_from({"encoder": sys.argv[1], "device": sys.argv[2]}))
vectors = encoder.embed_code(["money basket invoice", "cost", "francs " * 80], bulk=True)
print(json.dumps(vectors.tolist()))
"""
# onnxruntime-gpu as it behaves beside NVIDIA's wheels, whose libraries are on no search path.
WITH_PIPS_CUDA = """
import sys, types
from grepo_model.extras import devices

usable, cuda = [], ["CUDAExecutionProvider"]
sys.modules["onnxruntime"] = types.SimpleNamespace(
    preload_dlls=lambda: print("Skip loading cuDNN") or usable.extend(cuda),
    get_available_providers=lambda: usable if sys.argv[1] else cuda,
    disable_telemetry_events=lambda: None,
    SessionOptions=types.SimpleNamespace,
    InferenceSession=lambda *_, **__: types.SimpleNamespace(get_providers=usable.copy),
)
devices.has_gpu = lambda: True
print(devices.open_session(b"", gpu=True).get_providers())
"""

with_gpu = pytest.mark.skipif(not devices.has_gpu(), reason="needs a GPU")
without_gpu = pytest.mark.skipif(devices.has_gpu(), reason="there is a GPU")


def vectors(encoder, device):
    command = [sys.executable, "-c", EMBED, encoder, device]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return np.array(json.loads(done.stdout))


@pytest.fixture
def cpu_onnxruntime(monkeypatch):
    """Beside a GPU, which is made up if there is none."""
    monkeypatch.setattr(devices, "has_gpu", lambda: True)
    if devices.has_onnx_gpu():
        pytest.skip("onnxruntime is built for CUDA")


@pytest.fixture
def cuda_llama(llama_cpp, grepo, shop):
    if "GGUF models can use the GPU" not in grepo("doctor", cwd=shop.path).stdout:
        pytest.skip("needs llama-cpp-python built for CUDA")


@without_gpu
def test_cuda_without_a_gpu_is_one_line(grepo, shop, crash):
    for command in (("localize", crash), ("mcp",)):
        assert grepo.refusal(*command, "--device", "cuda", cwd=shop.path).endswith(devices.NO_GPU)


def test_an_onnxruntime_for_the_cpu_serves_auto_and_not_cuda(ask, crash, encoder, cpu_onnxruntime):
    assert ask(crash, encoder=encoder).results[0].name == "unit_price"
    for given in ({}, {"encoder": encoder}):
        with pytest.raises(InputError, match="pip install --force-reinstall 'onnxruntime-gpu"):
            ask(crash, device="cuda", **given)


def test_a_gguf_needs_no_onnxruntime_for_cuda(ask, crash, tmp_path, monkeypatch, cpu_onnxruntime):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)

    with pytest.raises(GrepoError, match="a GGUF LLM needs llama-cpp-python"):
        ask(crash, device="cuda", llm=tmp_path / "own.gguf")


@pytest.mark.parametrize("is_plugin", [False, True])
def test_cuda_libraries_from_pip_are_loaded_first_and_silently(is_plugin):
    """A plugin's provider is not even listed until they are."""
    done = subprocess.run(
        [sys.executable, "-c", WITH_PIPS_CUDA, "plugin" * is_plugin], capture_output=True, text=True
    )

    assert (done.stdout, done.stderr) == ("['CUDAExecutionProvider']\n", "")


@without_gpu
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_doctor_starts_cuda_before_it_says_that_it_works(shop, monkeypatch):
    monkeypatch.setattr(devices, "has_gpu", lambda: True)
    monkeypatch.setattr(devices, "has_onnx_gpu", lambda: True)

    for device, state in (("auto", "off"), ("cuda", "problem")):
        findings = examine(Patient(str(shop.path), {"device": device}))
        found = next(finding for finding in findings if finding.subject == "Device")
        assert (found.state, "onnxruntime-gpu[cuda,cudnn]" in found.text) == (state, True)


@with_gpu
def test_onnx_models_give_the_same_on_a_gpu(ask, crash, encoder):
    if why := devices.why_no_onnx_gpu():
        pytest.skip(why)

    assert vectors(encoder, "cuda") == pytest.approx(vectors(encoder, "cpu"), abs=1e-3)
    assert ask(crash, device="cuda", encoder=encoder).results[0].name == "unit_price"


@with_gpu
def test_a_gguf_encoder_gives_nearly_the_same_on_a_gpu(cuda_llama, converted):
    path = converted(MINILM, "all-MiniLM-L6-v2.gguf")

    on_cpu, on_gpu, chosen = (vectors(path, device) for device in ("cpu", "cuda", "auto"))

    assert on_gpu == pytest.approx(on_cpu, abs=5e-3)
    assert np.array_equal(chosen, on_gpu)
    assert not np.array_equal(on_cpu, on_gpu)  # They round differently.


@with_gpu
def test_a_gguf_llm_answers_on_a_gpu(cuda_llama, converted, grepo, shop, crash):
    options = ("--llm", converted(SMOL, "smol.gguf"), "--rerank", "--device", "cuda", "--json")

    done = grepo("localize", crash, *options, cwd=shop.path)

    assert (done.returncode, done.stderr) == (0, "")
    assert all("(a larger model may" in note for note in json.loads(done.stdout)["notes"])
    assert len(list(shop.path.glob(".git/grepo/answers/*.json"))) >= 3
