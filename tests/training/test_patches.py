import difflib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grepo_indexer.errors import InputError
from grepo_training.tasks.patches import read_patch

HEADER = "--- a/a.py\n+++ b/a.py\n"
lines = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- x\n", "++ x\n", "@@\n", "\fé\n"]))


@settings(derandomize=True, database=None, deadline=None)
@given(lines, lines, st.integers(0, 3))
def test_applying_a_diff_gives_the_new_text(old, new, context):
    text = "".join(old)
    for patch in read_patch("".join(difflib.unified_diff(old, new, "a/a.py", "b/a.py", n=context))):
        text = patch.apply(text)
    assert text == "".join(new)


def test_a_later_hunk_follows_the_offset_of_an_earlier_one():
    (patch,) = read_patch(HEADER + "@@ -1 +1 @@\n-a\n+A\n@@ -3 +3 @@\n-x\n+X\n")
    assert patch.apply("new\nnew\na\nx\nx\n") == "new\nnew\nA\nx\nX\n"


def test_a_hunk_far_past_the_end_is_still_found():
    (patch,) = read_patch(HEADER + "@@ -9000000000 +9000000000 @@\n-a\n+A\n")
    assert patch.apply("a\nb\n") == "A\nb\n"


@pytest.mark.parametrize(
    ("header", "path"),
    [
        ("--- a/x.py\t2024-01-01\n+++ b/x.py\t2024-01-02\n", "x.py"),
        ("--- a/x.py\n+++ a/x.py\n", "a/x.py"),
        ('--- "a/caf\\303\\251\\t.py"\n+++ "b/caf\\303\\251\\t.py"\n', "café\t.py"),
        ('--- "a/é\\".py"\n+++ "b/é\\".py"\n', 'é".py'),
    ],
)
def test_paths(header, path):
    (patch,) = read_patch(header + "@@ -1 +1 @@\n-a\n+b\n")
    assert (patch.old_path, patch.new_path) == (path, path)


@pytest.mark.parametrize("text", ["see the pull request", HEADER + "@@ -1,5 +1,5 @@\n-a\n"])
def test_text_that_is_no_diff_is_refused(text):
    with pytest.raises(InputError, match="the patch is not a"):
        read_patch(text)


PIECES = [
    *(HEADER, "diff --git a/a b/a\n", "@@ -1 +1 @@\n", "@@ -0,0 +1 @@\n", "-a\n", "+b\n", " a\n"),
    *("\\ No newline at end of file\n", "new file mode 100644\n", "Binary files a and b differ\n"),
    *("--- /dev/null\n", "+++ /dev/null\n", '--- "\\x"\n', '+++ "\ud800"\n', "\r", "\n"),
]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join))
def test_any_text_applies_or_is_refused(text):
    with suppress(InputError):
        for patch in read_patch(text):
            assert patch.apply("a\n")[-1:] in ("", "\n")


def test_a_long_note_of_a_binary_file_hides_no_other_file():
    note = f"diff --git a/b.png b/b.png\nBinary files {'a and ' * 100}b differ\n"
    found = read_patch(f"{note}diff --git a/a.py b/a.py\n{HEADER}@@ -1 +1 @@\n-a\n+b\n")
    assert [(patch.new_path, len(patch.hunks)) for patch in found] == [("b.png", 0), ("a.py", 1)]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_ends_do_not_matter(ending):
    patch = f"diff --git a/a.py b/a.py\n{HEADER}@@ -1 +1 @@\n-a\n+b\n"
    assert read_patch(patch.replace("\n", ending)) == read_patch(patch)


@pytest.mark.parametrize(
    "header",
    [
        HEADER,
        f"diff --git a/a.py b/a.py\nindex 12ab..34cd 100644\n{HEADER}",
        "diff --git a/a.py b/a.py\ndeleted file mode 100644\n--- a/a.py\n+++ /dev/null\n",
        "diff --git a/a b.py b/a b.py\n--- a/a b.py\t\n+++ b/a b.py\t\n",
    ],
    ids=["plain", "git", "deleted", "space in the path"],
)
@pytest.mark.parametrize("padding", [" ", "    "])
def test_spaces_after_every_line_do_not_matter(header, padding):
    patch = f"{header}@@ -1,3 +1,3 @@\n \n-a\n+b\n \n"
    assert read_patch(patch.replace("\n", f"{padding}\n")) == read_patch(patch)


def test_spaces_after_some_lines_are_kept():
    (patch,) = read_patch(HEADER + "@@ -1 +1 @@\n-a\n+b \n")
    assert patch.apply("a\n") == "b \n"
