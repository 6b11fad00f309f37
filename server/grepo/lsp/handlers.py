"""A handler for each request about a document, and for each notification, named after it."""

from lsprotocol import types

from grepo.lsp.arguments import sendable
from grepo.lsp.session import Session
from grepo.lsp.showing import wording
from grepo.lsp.showing.diagnostics import Diagnostics
from grepo.lsp.showing.suspects import Suspects
from grepo.lsp.workspace.folders import Folders

_ACTION = "GREPO: Localize the selected text"


async def code_lens(session: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    if not session.settings.code_lens:
        return []
    document = session.document(params.text_document.uri)
    lenses = []
    for suspect in await session.located(document):
        result, root = suspect.result, session.folders.uri(session.suspects.root)
        argument = sendable({"root": root, "path": result.path, "name": result.name})
        command = types.Command(
            wording.lens_title(result), command="grepo.explainSuspect", arguments=[argument]
        )
        lenses.append(types.CodeLens(session.name_range(document, suspect), command))
    return lenses


async def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    if not session.settings.hover:
        return None
    row = params.position.line
    located = await session.located(session.document(params.text_document.uri))
    near = (one for one in located if row in one.focus or (one.name and row in one.block.opening))
    suspect = next(near, None)
    if suspect is None:
        return None
    suspects = session.suspects
    known = await session.details.at_hand((suspects.root, suspect.result.path, suspect.name))
    formats = session.declared("text_document.hover.content_format")
    is_markdown = formats and formats[0] == types.MarkupKind.Markdown
    text = wording.hover_text(suspects, suspect, known, session.folders if is_markdown else None)
    kind = types.MarkupKind.Markdown if is_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text))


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


class Notifications:
    def __init__(self, session: Session, diagnostics: Diagnostics) -> None:
        self._session, self._diagnostics = session, diagnostics
        self._first_settings = session.settings

    def did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._session.documents.open(params.text_document)
        self._diagnostics.touch(params.text_document.uri)

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self._session.documents.change(params)
        self._diagnostics.touch(params.text_document.uri)

    def did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._session.documents.close(params.text_document.uri)
        self._diagnostics.touch(params.text_document.uri)

    def did_change_configuration(self, params: types.DidChangeConfigurationParams) -> None:
        session, given = self._session, params.settings
        if isinstance(given, dict) and "grepo" in given:
            before, session.settings = session.settings, self._first_settings.updated(given)
            if session.settings != before and session.suspects.results:
                session.refresh_lenses()
                self._diagnostics.reconsider()

    def did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        session, event = self._session, params.event
        added = [folder.uri for folder in event.added]
        session.folders = session.folders.changed(added, (one.uri for one in event.removed))
        if session.suspects.results and not session.folders.reaches(session.suspects.root):
            session.replace_marks(Suspects())
            self._diagnostics.reconsider()
        session.repositories.keep_only(session.folders.reaches)
        session.introduce(Folders(()).changed(added))

    def cancel_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        if progress := self._session.client.work_done_progress.tokens.get(params.token):
            progress.cancel()
