import pytest

from grepo_indexer.languages.python.linking.resolver import Resolver

READ = "def read(): ..."


@pytest.fixture
def calls(snapshot_of):
    """What the top level of one file calls."""

    def called(path, code, others):
        snapshot = snapshot_of(others | {path: code})
        module = snapshot.lookup(snapshot.file_numbers[path], "")
        return [snapshot.symbol(node) for node in Resolver(snapshot).links(module).calls]

    return called


@pytest.mark.parametrize("root", ["", "src/", "libs/core/"])
@pytest.mark.parametrize(
    "code",
    [
        "import pkg.io; pkg.io.read()",
        "import pkg.io as files; files.read()",
        "from pkg import io; io.read()",
        "from pkg.io import read as load; load()",
        "from pkg import exported; exported()",
        "from pkg.io import *; read()",
        "from pkg import *; exported()",
        "from ..io import read; read()",
        "from .. import io; io.read()",
    ],
)
def test_forms_of_import(calls, root, code):
    package = {
        f"{root}pkg/__init__.py": "from . import io\nfrom .io import read as exported",
        f"{root}pkg/io.py": READ,
        f"{root}pkg/sub/__init__.py": "",
    }
    assert calls(f"{root}pkg/sub/user.py", code, package) == [f"{root}pkg/io.py::read"]


@pytest.mark.parametrize(
    ("user", "module", "wanted", "rivals"),
    [
        ("tests/test_io.py", "ns.io", "src/ns/io.py", []),
        ("libs/core/ns/user.py", "ns.io", "libs/core/ns/io.py", []),
        ("tests/test_io.py", "pkg", "libs/core/pkg/__init__.py", []),
        ("tests/test_io.py", "pkg", "src/pkg/__init__.py", ["build/pkg/__init__.py"]),
        ("tests/test_io.py", "one", "src/one.py", ["tests/data/one/__init__.py"]),
        ("scripts/run.py", "util", "scripts/util.py", ["util.py"]),
        ("run.py", "pkg", "pkg/__init__.py", ["pkg.py"]),
    ],
)
def test_which_file_an_import_names(calls, user, module, wanted, rivals):
    files = dict.fromkeys([wanted, *rivals], READ)
    assert calls(user, f"from {module} import read; read()", files) == [f"{wanted}::read"]


def test_a_module_in_a_package_does_not_hide_the_standard_library(calls):
    package = {"pkg/__init__.py": "", "pkg/io.py": READ}
    assert calls("pkg/user.py", "import io; io.read()", package) == []


def test_the_repository_itself_can_be_a_package(calls):
    code = "from . import read; read()"
    assert calls("user.py", code, {"__init__.py": READ}) == ["__init__.py::read"]


def test_the_last_star_import_wins(calls):
    code = "from a import *\nfrom b import *\nread()"
    assert calls("user.py", code, {"a.py": READ, "b.py": READ}) == ["b.py::read"]


@pytest.mark.parametrize(("listing", "expected"), [("", []), ("__all__ = ['_a']", ["a.py::_a"])])
def test_a_star_import_takes_a_private_name_only_from_a_list(calls, listing, expected):
    files = {"a.py": f"{listing}\ndef _a(): ..."}
    assert calls("user.py", "from a import *\n_a()", files) == expected


@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        ("__all__ = ['write']", "a"),
        ("__all__ = ['write', 'read']", "b"),
        ("__all__ = ['write']\n__all__ += ['read']", "b"),
        ("import a\n__all__ = ['write'] + a.__all__", "b"),
        ("__all__ = [name for name in dir()]", "b"),
        ("__all__ = []\ndef public(f): __all__.append(f.__name__)", "b"),
    ],
)
def test_a_star_import_leaves_what_is_not_listed(calls, listing, expected):
    files = {"a.py": READ, "b.py": f"{listing}\n{READ}"}
    code = "from a import *\nfrom b import *\nread()"
    assert calls("user.py", code, files) == [f"{expected}.py::read"]


def test_circular_imports_end(calls):
    files = {
        "a.py": "from b import *\nfrom b import lost",
        "b.py": f"from a import *\nfrom a import lost\n{READ}",
    }
    assert calls("user.py", "from a import *\nlost(); read()", files) == ["b.py::read"]


def test_a_class_can_extend_an_import_of_its_own_name(calls):
    base = {"base.py": "class Command:\n def run(self): ..."}
    code = "from base import Command\nclass Command(Command): ...\nCommand.run()"
    assert calls("user.py", code, base) == ["base.py::Command.run"]


def test_a_very_long_line_of_re_exports_is_given_up(calls):
    files = {f"m{number}.py": f"from m{number + 1} import read" for number in range(200)}
    assert calls("user.py", "from m0 import read; read()", files | {"m200.py": READ}) == []
