import pytest

from grepo_indexer.languages.python.signatures import signature_on_one_line


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("    @cached\n    async def f(a: int = {1: 2}): pass", "async def f(a: int = {1: 2})"),
        ("def f(\n  a,  # first: one\n  # none\n  b='#',\n) -> int:", "def f(a, b='#') -> int"),
        ("def f(a, \\\n      b):\n    pass", "def f(a, b)"),
        ("    @doc('''\ndef example(): ...\n''')\n    def f(a): pass", "def f(a)"),
        ("@broken('''\ndef f(a): pass", "def f(a)"),
        ("def broken(a,\n    pass", "def broken(a,"),
        ("", ""),
    ],
)
def test_on_one_line(source, expected):
    assert signature_on_one_line(source.split("\n")) == expected
