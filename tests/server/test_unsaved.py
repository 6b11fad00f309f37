"""An editor's buffers stand in for their files, for one query."""

from contextlib import closing

import pytest

from grepo.engine import Engine
from grepo_model.request import Request

PATH = "shop/prices.py"
BUFFER = '# coding: latin-1\r\n\r\ndef rabatt(cost):\r\n    raise ValueError("zu große Prämie")\r\n'
ASKED = Request("rabatt fails\n\nValueError: zu große Prämie")


@pytest.fixture(params=[False, True], ids=["alone", "watching"])
def engine(shop, request):
    with closing(Engine(shop.path, watch=request.param)) as engine:
        yield engine


def test_a_buffer_is_ranked_and_then_forgotten(engine, shop):
    before = engine.localize(ASKED).results
    found = engine.localize(ASKED, unsaved={PATH: BUFFER}).results

    assert (found[0].path, found[0].name, found[0].start_line) == (PATH, "rabatt", 3)
    assert found[0].excerpt[-1].text == 'raise ValueError("zu große Prämie")'
    assert "unit_price" not in [result.name for result in found]
    assert engine.localize(ASKED).results == before
    assert shop.git("status", "--porcelain") == ""


def test_a_buffer_ranks_as_it_will_once_saved(engine, shop):
    unsaved = engine.localize(ASKED, unsaved={PATH: BUFFER})
    shop.write({PATH: BUFFER.encode("latin-1")})
    assert engine.localize(ASKED) == unsaved


def test_a_symbol_is_read_from_its_buffer(engine):
    found = engine.inspect("rabatt", unsaved={PATH: BUFFER})
    assert (found.signature, found.uncommitted) == ("def rabatt(cost)", "added")


def test_buffers_count_neither_at_a_revision_nor_outside_the_listing(engine, shop):
    shop.commit({".gitignore": "secret.py\n", "secret.py": ""})
    outside = dict.fromkeys(["secret.py", "../up.py", "absent.html"], BUFFER)
    assert engine.localize(ASKED, unsaved=outside) == engine.localize(ASKED)
    at_head = Request(ASKED.issue, at="HEAD")
    assert engine.localize(at_head, unsaved={PATH: BUFFER}) == engine.localize(at_head)
