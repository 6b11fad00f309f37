"""Which methods JUnit and TestNG run, and how to ask Maven or Gradle for one."""

import re
import shlex
from collections.abc import Iterator
from posixpath import basename, dirname, join, relpath

from grepo_indexer.languages.java.linking import JavaLinker
from grepo_indexer.languages.parsed import Kind, Mark

_SETUP = {"Before", "BeforeClass", "BeforeEach", "BeforeAll", "BeforeMethod", "BeforeTest"}
_BUILDS = ("pom.xml", "build.gradle", "build.gradle.kts")
# Gradle's task has the name of its source set: src/integrationTest/
_SOURCE_SET = re.compile(r"(?:^|/)src/(\w+Test)/")
# The modules that are built first have no such test. Surefire 3 renamed the option.
_OTHERS_MAY_HAVE_NONE = ("-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")


class JavaTestLinker(JavaLinker):
    def before(self, test: int) -> list[int]:
        snapshot = self.snapshot
        owners = (it for outer in self.classes.enclosing(test) for it in self.lineage(outer))
        return [
            member
            for owner in dict.fromkeys(owners)
            for member in snapshot.members(owner)
            if snapshot.own_name(member) == "setUp" or _SETUP & {*snapshot.scope(member).reads}
        ]

    def is_collected(self, test: int) -> bool:
        """Without an annotation it takes JUnit 3, whose tests inherit and have no parameters."""
        snapshot, file, owner = self.snapshot, self._file(test), self.owner(test)
        if snapshot.files[file].nodes["traits"][test - self.module(file)] & Mark.TEST:
            return True
        inherits = owner is not None and bool(snapshot.scope(owner).bases)
        return inherits and not snapshot.scope(test).parameters

    def command(self, test: int) -> str:
        """By the build file that is nearest above it. Ant and Bazel have no general one."""
        snapshot, path = self.snapshot, self.snapshot.path(test)
        builds = list(self._above(path, *_BUILDS))
        if not builds:
            return ""
        owner, method = snapshot.names[test] or basename(path).removesuffix(".java"), ""
        if snapshot.kinds[test] == Kind.FUNCTION:
            owner, _, method = owner.rpartition(".")
        owner = f"{self.classes.package(self._file(test))}.{owner.replace('.', '$')}".lstrip(".")
        if basename(builds[0]) == "pom.xml":
            return shlex.join(self._maven(path, f"{owner}#{method}".rstrip("#")))
        return shlex.join(self._gradle(path, dirname(builds[0]), f"{owner}.{method}".rstrip(".")))

    def _maven(self, path: str, name: str) -> list[str]:
        poms = list(self._above(path, "pom.xml"))
        words = [self._runner(path, "mvnw", "mvn"), "test", f"-Dtest={name}"]
        if dirname(poms[-1]):
            words += ["-f", poms[-1]]
        if len(poms) > 1:
            module = relpath(f"/{dirname(poms[0])}", f"/{dirname(poms[-1])}")
            words += ["-pl", module, "-am", *_OTHERS_MAY_HAVE_NONE]
        return words

    def _gradle(self, path: str, module: str, name: str) -> list[str]:
        """By the module's folder, since settings may give its project any name."""
        found = _SOURCE_SET.search(path)
        words = [self._runner(path, "gradlew", "gradle"), *(["-p", module] if module else [])]
        # At the root, a bare task would run in every module, and fail in those without the test.
        task = (found[1] if found else "test") if module else f":{found[1] if found else 'test'}"
        return [*words, task, "--tests", name]

    def _runner(self, path: str, wrapper: str, installed: str) -> str:
        return next((f"./{found}" for found in self._above(path, wrapper)), installed)

    def _above(self, path: str, *names: str) -> Iterator[str]:
        """The files of these names in the folders that hold a path, the nearest first."""
        manifests = self.snapshot.manifests
        while path:
            path = dirname(path)
            yield from (it for name in names if (it := join(path, name)) in manifests)
