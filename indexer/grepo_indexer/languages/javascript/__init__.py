"""JavaScript, with JSX and Flow, and the scripts of Vue's and Svelte's components."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from grepo_indexer.languages.common.language import QueriedLanguage
from grepo_indexer.languages.javascript import dialects, paths
from grepo_indexer.languages.language import Implied, Language

if TYPE_CHECKING:
    from grepo_indexer.languages.code import Code
    from grepo_indexer.languages.common.syntax.grammar import Grammar
    from grepo_indexer.languages.linker import Linker
    from grepo_indexer.languages.parsed import ParsedFile
    from grepo_indexer.languages.stacks import StackReader

_SKIMMED = (
    rb"function\*? ++([\w$]++)",
    rb"class ([\w$]++)",
    # "const read = (", "Reader.prototype.read = function", "  read: async (", "  async read() {"
    rb"\n[ \t]*+(?:[a-z]++ ){0,3}(?:[\w$]++\.){0,3}(?!(?:if|for|while|switch)\b)([\w$]++)"
    rb"(?: ?[=:] ?(?:async )?(?:function|\(|\w++ =>)|\([^\n]{0,200}\{(?=\r?\n))",
)


class Script(QueriedLanguage):
    """What JavaScript and TypeScript have in common."""

    is_optionally_typed = True
    definers = ("class",)  # "function" is also what a sentence calls the one that it blames.
    header_starts = (
        *("function ", "async function ", "class ", "interface ", "constructor("),
        *("export function ", "export async function ", "export class ", "export interface "),
        *("export default function", "export default class "),
    )
    aside_starts = (*QueriedLanguage.aside_starts, "export * ", "'use strict'", '"use strict"')
    constructors = ("constructor",)
    initializers = ("init", "initialize", "ngOnInit", "componentDidMount", "setup", "created")

    is_built = staticmethod(paths.is_built)
    role = staticmethod(paths.role)
    module_of = staticmethod(paths.module_of)
    installed_path = staticmethod(paths.installed_path)

    @property
    def family(self) -> Language:
        return LANGUAGE

    def linker(self, snapshot: Code) -> Linker:
        from grepo_indexer.languages.javascript.linking import ScriptLinker

        return ScriptLinker(snapshot, LANGUAGE)

    def stack_reader(self) -> StackReader:
        from grepo_indexer.languages.javascript.stacks import ScriptStacks

        return ScriptStacks()

    def installed_from(self, path: str, manifests: Mapping[str, str]) -> Sequence[str] | None:
        from grepo_indexer.languages.javascript.packages import Packages

        package = paths.installed_package(path)
        return None if package is None else Packages(manifests).folders_of(package)

    def project_names(self, paths: Sequence[str]) -> set[str]:
        """Folders only: a file is often named after what it adapts, as `react.js` is."""
        return {folder for path in paths for folder in path.split("/")[:-1][:2]} - {"node"}

    def skim(self, data: bytes) -> list[bytes]:
        return [name for pattern in _SKIMMED for name in re.findall(pattern, data)]

    def is_private(self, name: str) -> bool:
        return name.startswith(("_", "#")) or name.endswith("_")

    def is_special(self, name: str) -> bool:
        return name in ("constructor", "toString", "toJSON", "valueOf", "iterator", "asyncIterator")


class JavaScript(Script):
    name, title, suffixes = "javascript", "JavaScript", (".js", ".mjs", ".cjs", ".jsx")

    statements = (
        r"(?:export )?(?:const|let|var) (?:[\w$]++(?:: [^=]{1,60})? = |[{\[])",
        r"""import (?:[\w$*{][^'"]{0,200} from )?['"]""",
        r"(?:export (?:default )?)?(?:async )?function\*? ?[\w$]*+ ?\(.*\{$",
        r"(?:export (?:default )?)?(?:class|interface) [A-Z].*\{$|export default \{",
    )
    manifest_names = r"package\.json|[jt]sconfig[\w.-]*\.json"
    not_source = ("node_modules", "bower_components")

    # Every language is asked these, so one answers for the family.
    standard_path = staticmethod(paths.standard_path)
    sources_of = staticmethod(paths.sources_of)

    def load_grammar(self) -> Grammar:
        from grepo_indexer.languages.javascript.syntax.grammar import JavaScriptGrammar

        return JavaScriptGrammar()

    @cached_property
    def _flow(self) -> Grammar:
        from grepo_indexer.languages.typescript.grammar import FlowGrammar

        return FlowGrammar()

    def grammar_for(self, source: bytes) -> Grammar:
        return self._flow if dialects.has_flow(source) else self.grammar

    def implied(self) -> Sequence[Implied]:
        return [Implied(["toJSON"], re.compile(r"JSON\.stringify\("), re.compile(r"\bstringif"))]


class Components(Script):
    """Markup is the module's own text."""

    name, title, suffixes = "javascript", "JavaScript", (".vue", ".svelte")
    tag = "components"
    _typed: ClassVar[dict[bool, Grammar]] = {}  # By whether it has JSX.

    def load_grammar(self) -> Grammar:
        from grepo_indexer.languages.javascript.syntax.grammar import JavaScriptGrammar

        return JavaScriptGrammar(in_markup=True)

    def grammar_for(self, source: bytes) -> Grammar:
        if not (suffix := dialects.typed_script(source)):
            return self.grammar
        from grepo_indexer.languages.typescript.grammar import TypeScriptGrammar

        if (has_jsx := suffix == "tsx") not in self._typed:
            self._typed[has_jsx] = TypeScriptGrammar(has_jsx=has_jsx, in_markup=True)
        return self._typed[has_jsx]

    def name_of(self, file: ParsedFile) -> str:
        return "typescript" if dialects.TYPED in file.module_scope.bindings else self.name


LANGUAGE = JavaScript()
DIALECTS = (Components(),)
