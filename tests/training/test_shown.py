from grepo_model.answer.explain import LITTLE_TO_GO_ON as DOUBT
from grepo_model.results import Localization, RelatedTest, Result
from grepo_training.evaluation.answer_quality import Share, Shown, build_shown
from grepo_training.evaluation.evaluate import Outcome
from grepo_training.tasks.task import Task


def result(name, score=0.0, changes_with=()):
    kind = "module" if not name else "class" if name.isupper() else "function"
    return Result(1, "a.py", name, kind, 1, 2, (1,), score, (), "", (), changes_with)


def outcome(results, labels=(), places=(), tests=(), notes=()):
    related = tuple(RelatedTest(path, "test_it", 1, "pytest") for path in tests)
    shown = Localization(None, tuple(results), (), related, notes)
    return Outcome(labels=labels, places=places, shown=shown)


def shown_of(*outcomes, test_patch=""):
    tasks = (Task(str(n), "acme/shop", "HEAD", "", "", test_patch) for n in range(len(outcomes)))
    return build_shown(dict(zip(tasks, outcomes, strict=True)))


def test_places_and_companions_are_counted_against_the_fix():
    both = outcome(
        [result("f", 1.0, ("a.py::g", "a.py::h")), result("h", 0.0, ("a.py::f",)), result("")],
        labels=("a.py::f", "a.py::g"),
    )
    table = outcome([result("C", 1.0)], places=("a.py::C",))
    missed = outcome([result("f", 0.5)], places=("a.py",))

    assert shown_of(both, table, missed, Outcome()) == Shown(
        calibration_error=0.1,
        results=5,
        doubted=Share(0, 0),
        undoubted=Share(1, 1),
        places=Share(1, 2),
        only_places=Share(1, 2),
        companions=Share(1, 2),
        tests=Share(0, 0),
        tasks_with_tests=Share(0, 0),
    )
    assert shown_of(Outcome(("a.py::f",), ("a.py::f",))) is None


def test_an_edited_place_does_not_stand_in_for_a_label():
    shown = shown_of(
        outcome([result("")], labels=("a.py::f",), places=("a.py",), notes=(DOUBT,)),
        outcome([result("f")], labels=("a.py::f",), notes=("not searched: b.py", DOUBT)),
        outcome([result("f")], labels=("a.py::f",), notes=("not searched: b.py",)),
    )

    assert (shown.doubted, shown.undoubted) == (Share(1, 2), Share(1, 1))


def test_related_tests_count_only_where_the_fix_changes_a_test_file_that_existed():
    changed = "--- a/tests/test_a.py\n+++ b/tests/test_a.py\n@@ -1 +1 @@\n-a\n+b\n"
    added = "--- /dev/null\n+++ b/tests/test_a.py\n@@ -0,0 +1 @@\n+b\n"
    outcomes = [
        outcome([result("f")], tests=paths)
        for paths in (["tests/test_a.py", "tests/test_b.py"], ["tests/test_b.py"], [])
    ]

    shown = shown_of(*outcomes, test_patch=changed)

    assert (shown.tests, shown.tasks_with_tests) == (Share(1, 3), Share(1, 3))
    for test_patch in ("", added, changed.replace(".py", ".txt"), "no diff"):
        assert shown_of(*outcomes, test_patch=test_patch).tasks_with_tests == Share(0, 0)
