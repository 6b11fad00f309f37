"""What the path of a C or C++ file says. The patterns are compiled when they are first used."""

import re

from grepo_indexer.languages.roles import Role

HEADERS = (".h", ".hpp", ".hh", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".tcc", ".cuh")

# single_include/, singleheader/, amalgamation/, kit_amalgamated.cpp
AMALGAMATED = r"(?:^|/)(?:single[_-]?(?:include|header)s?|amalgamations?)/|[_.-]amalgamat\w++\."
# build/CMakeFiles/, build/_deps/, cmake-build-debug/
_BUILT = r"(?:^|/)(?:CMakeFiles|_deps|cmake-build-[\w-]++|node_modules|vcpkg_installed)/"
# lib/test/io.c, unittests/, test_io.c, io_unittest.cc, io-test.cc, io.test.cpp, ReaderTest.cpp
_TEST = (
    r"(?:^|/)(?:test|testsuite|regress|UnitTests?|Tests)/"
    r"|(?:(?:^|/)(?:test|tst)[_-][^/]*|[_.-](?:unit)?tests?|[a-z\d]Tests?)\.c[\w+]*+$"
)
# deps/, third-party/, lib/gtest-1.8/, doctest.h, io.pb.cc, moc_view.cpp, parse.tab.c, lex.yy.c
_VENDORED = (
    r"(?:^|/)(?:deps|subprojects|(?i:third|3rd)[_-]?[pP]arty)/"
    r"|^(?!google(?:test|mock)/).*/(?:gtest|gmock|googletest|googlemock)[\d.-]*+/"
    r"|(?:^|/)(?:doctest\.h|gtest-all\.cc|(?:moc|qrc)_\w++\.cpp)$"
    r"|(?:\.pb|\.pb-c|\.tab|\.yy|[._]generated)\.\w++$"
)
_AUXILIARY = r"(?:^|/)(?:fuzz(?:ers?|ing)?|bench|cmake)/"
# /usr/include/c++/12/bits/, ../sysdeps/unix/, ./nptl/, compiler-rt/lib/, MSVC/14.29/include/
_STANDARD = (
    r"/(?:include/(?:[\w-]++/)?c\+\+/[^/]++|MSVC/[\d.]++/include|VC/include|libstdc\+\+-v3"
    r"|glibc-\d[\d.]*+|libsanitizer|compiler-rt/lib|vctools/crt)/(.+)"
    r"|^\.\.?/((?:sysdeps|nptl|csu|libio|stdlib|assert|malloc)/.+)"
)
# /usr/include/, /opt/homebrew/include/, vcpkg/installed/x64-linux/include/, _deps/kit-src/include/
_INSTALLED = (
    r"(?:/usr(?:/local)?|/opt/\w++|installed/[\w-]++|_deps/[\w.-]++|/p|/package/\w++)/include/(.+)"
)


def is_built(path: str) -> bool:
    return bool(re.search(_BUILT, path) or re.search(AMALGAMATED, path))


def role(path: str) -> Role:
    rules = {Role.TEST: _TEST, Role.VENDORED: _VENDORED, Role.AUXILIARY: _AUXILIARY}
    return next((role for role, rule in rules.items() if re.search(rule, path)), Role.SOURCE)


def standard_path(path: str) -> str | None:
    found = re.search(_STANDARD, path) if path.endswith((*HEADERS, ".c", ".cc", ".cpp")) else None
    return (found[1] or found[2]) if found else None


def installed_path(path: str) -> str | None:
    found = re.search(_INSTALLED, path) if path.endswith(HEADERS) else None
    return found[1] if found and not standard_path(path) else None
