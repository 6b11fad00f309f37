"""An encoder by its name on Hugging Face, which a local server plays."""

import pytest

NAMED = ("localize", "The postman loses my invoice", "--encoder", "acme/synonyms")


def test_it_is_downloaded_once(grepo, shop, hub):
    first = grepo.json(*NAMED, cwd=shop.path)
    hub.requests.clear()

    assert grepo.json(*NAMED, cwd=shop.path) == first
    assert hub.requests == []


@pytest.mark.parametrize(
    ("failure", "status", "code", "remedy"),
    [
        ("status", 404, 2, "check the name, or set HF_TOKEN if it is private"),
        ("weights_status", 400, 1, "HF_HUB_OFFLINE, or give a copy's path to --encoder or --llm"),
    ],
)
def test_a_failed_download_is_one_line(grepo, shop, hub, failure, status, code, remedy):
    setattr(hub, failure, status)

    line = grepo.refusal(*NAMED, code=code, cwd=shop.path)

    assert "cannot download acme/synonyms from Hugging Face" in line
    assert line.endswith(remedy)
