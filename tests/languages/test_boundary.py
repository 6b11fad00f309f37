"""Only a language's folder knows it. Tracing and runs are for Python alone."""

import ast
import re
import subprocess
import sys
from pathlib import Path

from grepo_indexer.languages import all_languages

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ("indexer/grepo_indexer", "model/grepo_model", "server/grepo", "training/grepo_training")
EXEMPT = (
    "indexer/grepo_indexer/languages/python/",
    "indexer/grepo_indexer/runs/",
    "server/grepo/lsp/runs.py",
    "server/grepo/tracing/",
    "training/grepo_training/tasks/recording/",
)
# ".py", "*.py", r"\.py$" and "__init__.py"; but not an example in help, such as "pkg/io.py"
SUFFIX = re.compile(r"(?:(?<!\w)|__init__|conftest)\.py\b")


def knows_python(node):
    if isinstance(node, ast.Import | ast.ImportFrom):
        names = (f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names)
        return any("languages.python" in name for name in names)
    return isinstance(node, ast.Constant) and SUFFIX.search(str(node.value))


def code_of(file):
    """Without docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    return (node for node in nodes if node not in docstrings)


def test_nothing_else_spells_its_suffix_or_imports_its_folder():
    files = [file for package in PACKAGES for file in (CHECKOUT / package).rglob("*.py")]
    knowing = {
        file.relative_to(CHECKOUT).as_posix()
        for file in files
        if any(map(knows_python, code_of(file)))
    }
    assert "indexer/grepo_indexer/languages/python/__init__.py" in knowing
    assert {path for path in knowing if not path.startswith(EXEMPT)} == set()


def test_no_language_is_imported_or_has_its_suffix_spelt_outside_the_languages():
    others = [it for it in all_languages() if it.name != "python"]
    suffixes = {suffix for it in others for suffix in it.suffixes}
    folders = tuple(f"grepo_indexer.languages.{it.name}." for it in others)

    def knows(node):
        if isinstance(node, ast.ImportFrom):
            return f"{node.module}.".startswith(folders)
        return isinstance(node, ast.Constant) and str(node.value).lstrip("*\\") in suffixes

    files = [file for package in PACKAGES for file in (CHECKOUT / package).rglob("*.py")]
    knowing = [file for file in files if any(map(knows, code_of(file)))]
    assert len(knowing) >= len(set(folders))
    assert [file for file in knowing if "languages" not in file.parts] == []


def test_a_paths_language_and_role_load_nothing_heavy():
    code = (
        "import sys; from grepo_indexer.languages import language_of, role_of;"
        "print(language_of('a.py').name, language_of('py'), role_of('a_test.py').name,"
        "*sys.modules.keys() & {'jedi', 'numpy', 'tree_sitter'})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["python", "None", "TEST"]
