"""The LLM's part in a ranking, through an endpoint that a local server plays."""

import pytest

from grepo_model.extras.llm.asking import Asker
from grepo_model.extras.llm.rewriter import rewrite_further
from grepo_model.issue.reader import read_issue
from grepo_model.issue.rewriter import rewrite
from grepo_model.issue.sections import Slot
from grepo_model.request import Request
from grepo_model.settings.sources import settings_from

VAGUE = "The amount comes out wrong\n\nI ordered nothing.\nIt should say zero, and it crashes."


def rewritten(llm, folder, issue, **given):
    asker = Asker(settings_from({"llm_url": llm.url, **given}), folder, 60)
    return rewrite_further(asker, Request(issue), rewrite(read_issue(issue)), [])[0]


def words(occurrences):
    return {one.text for one in occurrences}


def names(found):
    return [result.name for result in found.results]


def test_its_words_add_to_the_rules_and_made_up_names_do_not(llm, tmp_path):
    llm.knows |= {"entities": ["`amount()`", "Cart.total"], "queries": ["round an amount of money"]}

    query, rules = rewritten(llm, tmp_path, VAGUE), rewrite(read_issue(VAGUE))

    added = words(query.keywords.values()) - words(rules.keywords.values())
    assert query.keywords.keys() > rules.keywords.keys()
    assert added == {"round", "money", "cost"}
    assert "Cart.total" not in words(query.entities)


def test_it_sorts_an_issue_into_slots_without_rewording_it(llm, tmp_path):
    llm.knows["slots"] = ["bug_desc", "reproduce", "expected_behavior"]

    issue = rewritten(llm, tmp_path, VAGUE).issue

    assert issue.sections[Slot.REPRODUCE] == "I ordered nothing."
    assert issue.sections[Slot.EXPECTED] == "It should say zero, and it crashes."
    assert [line.text for line in issue.lines] == [line.text for line in read_issue(VAGUE).lines]


def test_a_long_issue_keeps_its_title_and_the_ends_of_its_log(llm, tmp_path):
    log = "".join(f"step {number} went well\n" for number in range(3000))

    rewritten(llm, tmp_path, f"The cost is wrong\n\n```\n{log}gave up\n```", llm_context=1024)

    for prompt in llm.prompts:
        assert len(prompt) < 2000
        assert all(part in prompt for part in ("The cost is wrong", "step 0 ", "gave up"))


def test_it_moves_the_ranking_and_is_asked_once(ask, llm):
    llm.knows |= {"keywords": ["mailbox"], "queries": ["deliver a receipt to the customer"]}
    issue, given = "The customer hears nothing", {"llm_url": llm.url, "llm_key": "secret"}

    found = ask(issue, **given)

    assert names(found)[0] == "send_receipt" != names(ask(issue))[0]
    assert {key for _, key, _ in llm.requests} == {"Bearer secret"}
    llm.requests.clear()
    assert ask(issue, **given) == found
    assert llm.requests == []


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ({"seconds": 1}, "ran out of time (raise llm-timeout)"),
        ({"status": 401}, "answered HTTP 401 (check llm-key)"),
        ({"models": ["a", "b"]}, "has the models a, b (set llm to one)"),
        ({"knows": {"entities": 3, "queries": ["lorem ipsum"]}}, "gave no usable answer"),
    ],
)
def test_the_rules_answer_in_its_place_with_a_note(ask, llm, crash, trouble, said):
    vars(llm).update(trouble)

    found = ask(crash, llm_url=llm.url, llm_timeout=0.1 if llm.seconds else 60)

    (note,) = found.notes
    assert said in note
    assert "so the rules alone gave the entities and queries" in note
    assert found.results == ask(crash).results


def test_a_stopped_server_is_a_note(ask, llm, crash):
    llm.shutdown()
    llm.server_close()

    assert "cannot be reached (start its server" in ask(crash, llm_url=llm.url).notes[0]


def test_reranking_only_reorders(shop, llm, crash):
    from grepo import Localizer

    shop.commit({"shop/parts.py": "".join(f"def part{n}(): ...\n" for n in range(30))})
    llm.knows["order"] = [3, 99, 3, "made_up", 71, 1]

    def localize(rerank):
        with Localizer(shop.path, llm_url=llm.url, rerank=rerank) as localizer:
            return localizer.localize(crash, top=30)

    before, after = localize(False), localize(True)

    first, second, third, *rest = names(before)
    assert names(after) == [third, first, second, *rest]
    assert [one.score for one in after.results] == [one.score for one in before.results]
    assert "return cost / count" in llm.prompts[-1]


@pytest.mark.parametrize(("context", "listed"), [(4096, 70), (1024, 32)])
def test_reranking_may_lift_a_shortlisted_name(shop, llm, crash, monkeypatch, context, listed):
    from grepo import Localizer

    monkeypatch.setenv("GREPO_LLM_CONTEXT", str(context))
    shop.commit({"shop/parts.py": "".join(f"def part{n}(): ...\n" for n in range(90))})
    llm.knows["order"] = [30, 1]

    def localize(rerank):
        with Localizer(shop.path, llm_url=llm.url, rerank=rerank) as localizer:
            return localizer.localize(crash)

    before, after = localize(False), localize(True)

    lifted = after.results[0]
    assert any(lifted.name in file.names for file in before.shortlist)
    assert names(after)[1:] == names(before)[:-1]
    if context > 1024:
        assert f"\n[30] {lifted.path}::{lifted.name}\n[31] " in llm.prompts[-1]
    assert f"\n[{listed}] " in llm.prompts[-1]
    assert f"\n[{listed + 1}] " not in llm.prompts[-1]
