"""What the client tells the server: a method for each notification, named after it."""

from lsprotocol import types

from grepo.lsp.folders import Folders
from grepo.lsp.hints import Hints
from grepo.lsp.session import Session
from grepo.lsp.suspects import Suspects


class Notifications:
    def __init__(self, session: Session, hints: Hints) -> None:
        self._session, self._hints = session, hints
        self._first_settings = session.settings

    def did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._session.documents.open(params.text_document)
        self._hints.touch(params.text_document.uri)

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self._session.documents.change(params)
        self._hints.touch(params.text_document.uri)

    def did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._session.documents.close(params.text_document.uri)
        self._hints.touch(params.text_document.uri)

    def did_change_configuration(self, params: types.DidChangeConfigurationParams) -> None:
        session, given = self._session, params.settings
        if isinstance(given, dict) and "grepo" in given:
            before, session.settings = session.settings, self._first_settings.updated(given)
            if session.settings != before and session.suspects.results:
                session.refresh_lenses()
                self._hints.reconsider()

    def did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        session, event = self._session, params.event
        added = [folder.uri for folder in event.added]
        session.folders = session.folders.changed(added, (one.uri for one in event.removed))
        if session.suspects.results and not session.folders.reaches(session.suspects.root):
            session.replace_marks(Suspects())
            self._hints.reconsider()
        session.repositories.keep_only(session.folders.reaches)
        session.introduce(Folders(()).changed(added))

    def cancel_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        if progress := self._session.client.work_done_progress.tokens.get(params.token):
            progress.cancel()
