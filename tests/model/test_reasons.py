"""A reason states evidence that was found, and focus lines point at it."""

from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request


def reason(result, kind):
    return next((reason.text for reason in result.reasons if reason.kind == kind), None)


def test_a_frame_is_found_by_name_when_its_line_is_from_another_version(results):
    found = results(
        "Traceback (most recent call last):\n"
        '  File "/env/site-packages/shop/base.py", line 70, in total\n'
        "    return settle(self.items)\n"
        '  File "/env/site-packages/shop/money.py", line 90, in settle\n'
        "    return _nearest(sum(row[1] for row in rows))\n"
        "TypeError: unsupported operand"
    )
    assert next(iter(found)) == "settle"
    assert reason(found["settle"], "traceback") == "innermost frame, line 90 (line 2 here)"
    assert found["settle"].focus_lines == (2,)
    outer = reason(found["Container.total"], "traceback")
    assert outer == "1 frame above the innermost, line 70 (line 9 here)"
    assert reason(found["Label.total"], "traceback") is None


def test_a_frame_of_another_package_is_not_ours(results):
    found = results('Crash\n  File "/env/site-packages/bank/money.py", line 2, in settle')
    assert reason(found["settle"], "traceback") is None


def test_a_nested_functions_frame_belongs_to_the_function_around_it(results):
    found = results('Crash\n  File "src/shop/money.py", line 11, in scaled')
    assert reason(found["convert"], "traceback") == "innermost frame, line 11"


def test_a_quoted_message_matches_its_template(results):
    found = results("Odd error\nValueError: cannot order 0 copies of a single product")
    assert next(iter(found)) == "Cart.add"
    assert reason(found["Cart.add"], "message") == 'holds the text "copies of a single product"'
    assert found["Cart.add"].focus_lines == (8,)


def test_the_issues_code_leads_through_an_alias_to_an_inherited_method(results):
    found = results("Wrong sum\n```\nimport shop as s\nb = s.Basket()\nb.total()\n```")
    assert reason(found["Container.total"], "mention") == "b.total leads here"
    assert reason(found["Container.__init__"], "mention") == "s.Basket leads here"
    assert list(found).index("Container.total") < list(found).index("Label.total")


def test_a_graph_reason_gives_the_route(results):
    found = results("`Container.total` is off by one")
    assert reason(found["_nearest"], "graph") == "Container.total → settle → this"
    assert reason(found["Label.total"], "mention") is None


def test_a_misspelt_name_is_matched(results):
    found = results("`aply_coupon` crashes")
    assert next(iter(found)) == "Cart.apply_coupon"
    expected = "its name is close to aply_coupon"
    assert reason(found["Cart.apply_coupon"], "mention") == expected


def test_a_permalink_points_at_its_line(results):
    found = results("Odd\nhttps://github.com/o/r/blob/main/src/shop/money.py#L6")
    assert reason(found["_nearest"], "mention") == "its line 6 is named"
    assert found["_nearest"].focus_lines == (6,)
    assert reason(found["convert"], "mention") == "its file is named as src/shop/money.py"


def test_shared_words_choose_the_focus_line(results):
    result = results("The discount percentage is wrong")["Cart.apply_coupon"]
    assert (result.rank, result.start_line, result.end_line) == (1, 11, 14)
    assert result.focus_lines == (13,)
    expected = 'the title\'s "discount" is in an assignment, and "percentage" in its code'
    assert reason(result, "text") == expected


@pytest.mark.parametrize("issue", ["zebra quagga", "the", "9", "数据库"])
def test_no_evidence_gives_no_reasons_and_a_note(pipeline, issue):
    found = pipeline.localize(Request(issue))
    assert [result.reasons for result in found.results] == [()] * 10
    assert found.notes == ("nothing in the issue matches this code, so these are guesses",)


def test_a_frame_in_the_reporters_own_file_of_the_same_name_is_not_ours(results):
    found = results('Crash\n  File "/home/me/blog/money.py", line 240, in convert')
    assert reason(found["convert"], "traceback") is None


def test_a_frames_distance_counts_other_packages_frames(results):
    found = results(
        '  File "/home/me/python3/shop/base.py", line 9, in total\n'
        '  File "/usr/lib/python3.11/functools.py", line 5, in wrapper\n'
        '  File "/home/me/python3/shop/money.py", line 2, in settle\n'
        '  File "/usr/lib/python3.11/decimal.py", line 5, in add\n'
    )
    assert reason(found["settle"], "traceback") == "innermost frame in this repository, line 2"
    assert reason(found["Container.total"], "traceback") == "3 frames above the innermost, line 9"
    assert reason(found["settle"], "text") is None  # The frame has said it all.


def test_a_file_given_as_an_entity_is_a_mention(results):
    found = results("Odd", entities=("src/shop/money.py",))
    expected = "by the caller's hints: its file is named as src/shop/money.py"
    assert reason(found["convert"], "mention") == expected


def test_a_message_after_a_long_log_is_found(results):
    log = "\n".join(f"worker {number} has started and is waiting" for number in range(2000))
    found = results(f"Odd\n{log}\nit says: copies of a single product")
    assert reason(found["Cart.add"], "message") == 'holds the text "copies of a single product"'


def test_of_a_getter_and_a_setter_the_one_with_the_evidence_is_shown(make_repo):
    source = """
        class Reader:
            @property
            def size(self):
                \"\"\"Raises if it is badly truncated here.\"\"\"
                found = self._size
                return found

            @size.setter
            def size(self, value):
                check(negative_budget, "it is badly truncated here")
        """
    with closing(Index(make_repo({"io.py": source}).path)) as index:
        for issue in ("negative_budget is accepted", "Error: it is badly truncated here"):
            (result,) = Pipeline(index).localize(Request(issue)).results
            assert (result.start_line, result.end_line, result.focus_lines) == (8, 10, (10,))


def test_a_statement_is_read_before_a_parameter_on_a_line_of_its_own(make_repo):
    source = "def save(\n    rows,\n    conflicts=False,\n):\n    check(conflicts)\n"
    with closing(Index(make_repo({"db.py": source}).path)) as index:
        [result] = Pipeline(index).localize(Request("Conflicts are ignored")).results
    assert result.focus_lines == (5,)


def test_code_with_a_dot_and_no_name_after_it_is_read(results):
    found = results("`settle` is wrong\n\n```python\ntotal = rows.\nprint(total, rows.(x))\n```")

    assert next(iter(found)) == "settle"


def test_a_fields_tag_is_not_called_an_assignment(make_repo):
    tag = 'MinReplicas int32 `json:"min_replicas" help:"fewest warm pods kept idle overnight"`'
    others = "".join(f"func step{number}() int {{ return {number} }}\n" for number in range(400))
    code = f"type Scaling struct {{\n{tag}\n}}\n"
    code += "func floor(s Scaling) int32 { return s.MinReplicas }\n"
    repo = make_repo({"a.go": f"package a\n{code}", "b.go": f"package a\n{others}"})
    with closing(Index(repo.path)) as index:
        found = Pipeline(index).localize(
            Request("The fewest warm pods are not kept idle overnight")
        )
    floor = next(result for result in found.results if result.name == "floor")
    assert reason(floor, "graph") == "uses MinReplicas, whose definition is like the issue"
