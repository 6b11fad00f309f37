"""The user chooses the model, and an agent cannot."""

import shutil

from grepo_model.ranking.network import BUNDLED_MODEL


def test_a_missing_model_fails_each_call_until_it_is_there(
    connected, grepo, shop, crash, contrary_model, tmp_path
):
    model = tmp_path / "later.onnx"
    with connected([grepo.path, "mcp", "--repo", shop.path, "--model", model]) as agent:
        assert f"cannot read the model {model}" in agent.refusal("index_status")
        assert f"cannot read the model {model}" in agent.refusal("localize_bug", issue=crash)

        shutil.copy(contrary_model, model)

        found = agent.call("localize_bug", issue=crash, model=str(BUNDLED_MODEL))
        assert found["results"][-1]["name"] == "unit_price"
        assert any(note.startswith("ignored model") for note in found["notes"])
        assert f"Model: {model}" in agent.text("index_status")
