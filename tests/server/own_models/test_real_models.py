"""Published models, through onnxruntime and llama-cpp-python. They test the plumbing only."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
NO_SHARED_WORD = "Email invoices never reach the recipient's inbox"
ISSUE = "unit_price crashes when count is zero"
FILLER = {"shop/maths.py": "".join(f"def square{n}(x):\n    return x**{n}\n" for n in range(25))}


@pytest.fixture
def smol(llama_cpp, converted):
    return converted("HuggingFaceTB/SmolLM2-135M-Instruct", "smol.gguf")


def nearest(grepo, shop, encoder):
    shop.write(FILLER)
    command = ("localize", NO_SHARED_WORD, "--top", "50", "--encoder", encoder)
    found = grepo.json(*command, cwd=shop.path)
    if "ranked without" in str(found["notes"]):  # A slow machine puts the embedding off.
        grepo.text("index", "--encoder", encoder, cwd=shop.path)
        found = grepo.json(*command, cwd=shop.path)
    return [result["name"] for result in found["results"] if "number 1 by the" in str(result)]


def test_minilm_by_its_name(grepo, shop, real_hub):
    assert nearest(grepo, shop, "Xenova/all-MiniLM-L6-v2") == ["send_receipt"]


def test_e5_from_a_folder(grepo, shop, converted):
    folder = converted("intfloat/e5-small-v2", "e5-small-v2")

    assert nearest(grepo, shop, folder) == ["send_receipt"]


def test_minilm_as_gguf(grepo, shop, llama_cpp, converted):
    assert nearest(grepo, shop, converted(MINILM, "all-MiniLM-L6-v2.gguf")) == ["send_receipt"]


def test_a_gguf_without_its_dense_module_is_refused(grepo, shop, llama_cpp, converted, tmp_path):
    (tmp_path / "all-MiniLM.gguf").symlink_to(converted(MINILM, "all-MiniLM-L6-v2.gguf"))
    modules = [{"type": kind, "path": ""} for kind in ("Transformer", "Pooling", "Dense")]
    (tmp_path / "modules.json").write_text(json.dumps(modules))

    line = grepo.refusal("localize", ISSUE, "--encoder", tmp_path, cwd=shop.path)

    assert "leaves out Dense" in line


def test_minilm_as_a_split_gguf(grepo, shop, llama_cpp, converted, tmp_path):
    tool = shutil.which("llama-gguf-split", path=Path(__file__).parents[3] / ".tools/llm/bin")
    if tool is None:
        pytest.skip("needs llama-gguf-split: run .ci/tools")
    (folder := tmp_path / "split").mkdir()
    whole = converted(MINILM, "all-MiniLM-L6-v2.gguf")
    command = [tool, "--split-max-tensors", "40", whole, folder / "all-MiniLM-L6-v2"]
    subprocess.run(command, check=True, capture_output=True)

    assert nearest(grepo, shop, max(folder.iterdir())) == ["send_receipt"]


def test_the_rewriter_on_a_gguf(grepo, shop, smol):
    patient = {"GREPO_LLM_TIMEOUT": "250"}

    done = grepo("localize", ISSUE, "--llm", smol, "--json", cwd=shop.path, env=patient)

    found, answers = json.loads(done.stdout), {}
    for file in shop.path.glob(".git/grepo/answers/*.json"):
        answers |= json.loads(json.loads(file.read_text())["answer"])
    assert answers.keys() == {"entities", "keywords", "queries"}
    assert 1 <= len(answers["queries"]) <= 5
    assert (found["results"][0]["name"], done.stderr) == ("unit_price", "")
    # So tiny a model may answer nonsense. Then a note says so, and otherwise the scores move.
    nonsense = "the LLM gave no usable answer (a larger model may), so the rules alone gave the"
    both = [f"{nonsense} entities and queries"]
    assert found["notes"] in ([], [f"{nonsense} entities"], [f"{nonsense} queries"], both)
    alone = grepo.json("localize", ISSUE, cwd=shop.path)
    assert (found["results"] == alone["results"]) == (found["notes"] == both)


def test_a_gguf_stops_when_its_time_is_up(grepo, shop, smol):
    long = ISSUE + "".join(f"\nOrder {number} was fine." for number in range(400))

    found = grepo.json(
        "localize", long, "--llm", smol, cwd=shop.path, env={"GREPO_LLM_TIMEOUT": "0.2"}
    )

    assert found["notes"][0].startswith("the LLM ran out of time")
    assert found["results"][0]["name"] == "unit_price"


def test_a_gguf_that_is_cut_short_is_one_line(grepo, shop, smol, tmp_path):
    with smol.open("rb") as whole:
        (path := tmp_path / "short.gguf").write_bytes(whole.read(3_000_000))

    line = grepo.refusal("localize", ISSUE, "--llm", path, cwd=shop.path)

    assert line.endswith(f"delete {path} and get it again, or choose another")
