"""What the server adds to a document. Beside another Python server, it keeps to little."""

from lsprotocol import types

from grepo.lsp import wording
from grepo.lsp.arguments import sendable
from grepo.lsp.hovers import markdown_hover, plain_hover
from grepo.lsp.session import Session

_ACTION = "GREPO: Localize the selected text"


async def code_lens(session: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    if not session.settings.code_lens:
        return []
    document = session.document(params.text_document.uri)
    lenses = []
    for spot in await session.spots(document):
        result, root = spot.result, session.folders.uri(session.suspects.root)
        suspect = sendable({"root": root, "path": result.path, "name": result.name})
        command = types.Command(
            wording.lens_title(result), command="grepo.explainSuspect", arguments=[suspect]
        )
        lenses.append(types.CodeLens(session.name_range(document, spot), command))
    return lenses


async def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    if not session.settings.hover:
        return None
    row = params.position.line
    spots = await session.spots(session.document(params.text_document.uri))
    near = (one for one in spots if row in one.focus or (one.name and row in one.block.opening))
    spot = next(near, None)
    if spot is None:
        return None
    suspects = session.suspects
    known = await session.details.at_hand((suspects.root, spot.result.path, spot.name))
    formats = session.declared("text_document.hover.content_format")
    if formats and formats[0] == types.MarkupKind.Markdown:
        text = markdown_hover(
            suspects, spot, known, lambda path: session.folders.uri(suspects.root / path)
        )
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text))
    text = plain_hover(suspects, spot, known)
    return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text))


def code_action(
    session: Session, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command]:
    """It has no kind, so no request for fixes, refactorings or actions on save includes it."""
    document = session.documents.get(params.text_document.uri)
    if not session.settings.code_action or params.context.only or document is None:
        return []
    text = session.documents.selected(document, params.range)
    # In Helix the cursor itself selects one character.
    if len(text.strip()) < 2 or not any(map(str.isalnum, text)):
        return []
    search = {"issue": text, "reveal": True}
    if session.folders.holds(document.file):
        search["repo"] = document.uri
    command = types.Command(_ACTION, command="grepo.localizeIssue", arguments=[sendable(search)])
    if session.declared("text_document.code_action.code_action_literal_support"):
        return [types.CodeAction(_ACTION, command=command)]
    return [command]
