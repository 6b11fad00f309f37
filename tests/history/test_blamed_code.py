"""Which edits of a definition change what it does."""

import pytest

from grepo_indexer.history.blame.code import code_of
from grepo_indexer.languages import language_for

RESTYLED = [
    ("a.py", "def f(a):\n  return {'k':a}", 'def f(a):\n    return {"k": a}'),
    ("a.py", "def f(a, b):\n return a+b", "def f(\n a,\n b,\n):\n return (\n a\n + b\n )"),
    ("a.py", "def f():\n g(\n a\n )", "def f():\n g(\n a,\n )"),
    ("a.py", "def f():\n g('ab')", "def f():\n g(\n u'a'\n 'b'\n )"),
    ("a.py", "def f():\n return 1", 'def f():\n """One.\n\n It\'s (so.\n """\n return 1  # why'),
    (
        "a.py",
        "def f(a, *b, c=1):\n pass",
        "def f(a: dict[str, int], *b: T, c: int = 1) -> T:\n pass",
    ),
    ("a.py", "@cached\ndef f(a: Optional[T]):\n pass", "@cached\ndef f(a: T | None):\n pass"),
    ("a.py", "def f(self):\n self.a = []", "def f(self):\n self.a: list[int] = []"),
    ("a.py", "def f():\n def g(a):\n  pass", "def f():\n def g(a: int) -> None:\n  pass"),
    ("a.ts", "read(a) {\n let b = 'x'\n}", 'read(a: Map<K, V>): void {\n let b: T = "x";\n}'),
    ("a.go", "func f() {\n\tg(a)\n}", "func f() {\n\t// Why.\n\tg(a) /* so */\n}"),
    ("A.java", "void f()\n{\n\tif(a){g();}\n}", "void f() {\n  if (a) {\n    g();\n  }\n}"),
    ("a.rs", "fn f(a: &'a T, b: U) {\n}", "fn f(\n  a: &'a T,\n  b: U,\n) {\n}"),
    ("a.rb", "def f\n  g('a')\nend", 'def f\n    g("a") # why\nend'),
]
CHANGED = [
    ("a.py", "def f():\n if a:\n  b()\n  c()", "def f():\n if a:\n  b()\n c()"),
    ("a.py", "def f():\n return (a + b) * c", "def f():\n return a + b * c"),
    ("a.py", "def f():\n return g", "def f():\n return g()"),
    ("a.py", "def f():\n return (a,)", "def f():\n return (a)"),
    ("a.py", "def f():\n return a // 2", "def f():\n return a // 3"),
    ("a.py", "def f():\n return 'a #b'", "def f():\n return 'a #c'"),
    ("a.py", "def f():\n return 'a b'", "def f():\n return 'ab'"),
    ("a.py", "def f():\n return '{a}'", "def f():\n return f'{a}'"),
    ("a.py", "def f(a: int = 1):\n pass", "def f(a: int = 2):\n pass"),
    ("a.py", "def f():\n g(lambda a, b: a)", "def f():\n g(lambda a, b: b)"),
    ("a.py", "def f():\n g('''a''')", "def f():\n g('''b''')"),
    ("a.py", "def f():\n pass", "@cached\ndef f():\n pass"),
    ("a.js", "f() {\n g({\n a: 1,\n })\n}", "f() {\n g({\n a: 2,\n })\n}"),
    ("a.js", "f() {\n return [\n {\n 'a'\n }]\n}", "f() {\n return [\n {\n 'b'\n }]\n}"),
    ("a.py", "def f():\n if a: b = 0", "def f():\n if a: c = 0"),
    ("a.py", "def f(key=lambda a: a.b):\n pass", "def f(key=lambda a: a.c):\n pass"),
    ("a.py", "def f():\n g(a,\n b)", "def f():\n g(a(), b)"),
    ("a.js", "f() {\n g(/a\\//) && b\n}", "f() {\n g(/a\\//) || b\n}"),
    ("a.go", "func f() {\n g(`\nhttps://a/1\n`)\n}", "func f() {\n g(`\nhttps://a/2\n`)\n}"),
    ("a.rs", "fn f(a: u32) {\n}", "fn f(a: u64) {\n}"),
    ("a.rs", 'fn f() -> &str {\n "a"\n}', 'fn f() -> &str {\n "b"\n}'),
    ("a.rb", 'def f\n  "a"\nend', 'def f\n  "b"\nend'),
    ("a.c", "int f() {\n#if A\n g();\n#endif\n}", "int f() {\n#if B\n g();\n#endif\n}"),
]


@pytest.mark.parametrize(
    ("path", "before", "after", "is_same"),
    [*((*case, True) for case in RESTYLED), *((*case, False) for case in CHANGED)],
)
def test_only_an_edit_of_the_code_counts(path, before, after, is_same):
    old, new = (code_of(f"\n{text}".encode(), language_for(path)) for text in (before, after))
    assert old.does_the_same(new) == new.does_the_same(old) == is_same
