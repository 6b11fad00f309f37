"""TypeScript's two grammars. That with JSX also reads most of Flow."""

import re
from pathlib import Path

import tree_sitter_typescript

from grepo_indexer.languages.common.syntax.repair import blanked
from grepo_indexer.languages.javascript.syntax.grammar import ScriptGrammar

_ONLY_FLOW = re.compile(
    rb"[:<,=|] ?(\?)(?=[\w({\[])"  # size: ?number
    rb"|\{(\|)|(\|)\}"  # {| size: number |}
    rb"|\n[ \t]*+([+-])(?=\w++\??: )"  # +size: number
    rb"|(%checks|opaque(?= type ))"
    rb"|<\w++(: [\w$.]++)(?=[,>])"  # <T: Item>
)


class TypeScriptGrammar(ScriptGrammar):
    def __init__(self, *, has_jsx: bool, in_markup: bool = False) -> None:
        wheel = tree_sitter_typescript
        super().__init__(
            wheel.language_tsx() if has_jsx else wheel.language_typescript(),
            Path(__file__).parent,
            more_uses=["jsx"] if has_jsx else [],
            in_markup=in_markup,
        )


class FlowGrammar(TypeScriptGrammar):
    def __init__(self) -> None:
        super().__init__(has_jsx=True)

    def prepared(self, source: bytes) -> bytes:
        marks = (found.span(found.lastindex or 0) for found in _ONLY_FLOW.finditer(source))
        return blanked(source, marks).replace(b"<*>", b"<_>")
