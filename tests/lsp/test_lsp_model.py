"""The command line chooses the model, and no setting can."""

import shutil

from grepo_model.ranking.network import BUNDLED_MODEL


def test_a_bad_model_fails_each_search_until_it_is_mended(start, make_shop, crash, tmp_path):
    model = tmp_path / "mine.onnx"
    model.write_text("half a download")
    editor = start(make_shop().path, "--model", str(model))
    editor.initialize(options={"model": str(BUNDLED_MODEL)})

    _, message = editor.refusal("localizeIssue", {"issue": crash})
    assert message.startswith(f"{model} is not a GREPO model")

    shutil.copy(BUNDLED_MODEL, model)

    assert editor.localize()["results"][0]["name"] == "unit_price"
    assert editor.command("indexStatus")["model"] == str(model)
