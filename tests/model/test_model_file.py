import json

import onnx
import pytest

from grepo_indexer.errors import InputError
from grepo_model.ranking.models.model_file import METADATA_KEY
from grepo_model.ranking.network import BUNDLED_MODEL, load_network


def changed_model(path, **changes):
    model = onnx.load(BUNDLED_MODEL)
    entry = next(entry for entry in model.metadata_props if entry.key == METADATA_KEY)
    entry.value = json.dumps(json.loads(entry.value) | changes)
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("part", ["nodes", "edge_types", "terms"])
def test_an_unknown_feature_is_refused(tmp_path, part):
    layout = load_network().metadata["layout"]
    path = changed_model(tmp_path / "m.onnx", layout=layout | {part: ["new", *layout[part][1:]]})
    with pytest.raises(InputError, match="expects other features"):
        load_network(path)


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="has format 2: upgrade"):
        load_network(changed_model(tmp_path / "m.onnx", format=2))


def test_a_missing_or_damaged_file_is_named(tmp_path):
    path = tmp_path / "m.onnx"
    with pytest.raises(InputError, match="cannot read the model"):
        load_network(path)
    path.write_bytes(BUNDLED_MODEL.read_bytes()[:1000])
    with pytest.raises(InputError, match="is not a GREPO model, or is damaged"):
        load_network(path)
