"""Where pygls's protocol is not enough: every request gets a reply, and every error one line."""

import logging
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.escapes import printable

_log = logging.getLogger(__name__)

# pygls's own handlers keep a future for each notification forever, do not pass a cancellation on
# to a command, and end lines at form feeds.
_TAKEN_OVER = (
    types.EXIT,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.TEXT_DOCUMENT_DID_OPEN,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
    types.WORKSPACE_EXECUTE_COMMAND,
)


class Protocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        for method in _TAKEN_OVER:
            del self.fm.builtin_features[method]

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            problem = f"cannot read the parameters of {data.get('method')}: see the LSP's shape"
            _log.warning("%s", printable(problem))
            if "id" in data and "method" in data:
                self._refuse(data["id"], types.ErrorCodes.InvalidParams, problem)
            raise

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method in (None, types.EXIT):
            super().handle_message(message)
        elif self._shutdown:
            self._refuse_request(message, types.ErrorCodes.InvalidRequest, "send exit now")
        elif self._workspace is None and method != types.INITIALIZE:
            code = types.ErrorCodes.ServerNotInitialized
            self._refuse_request(message, code, "send initialize first")
        else:
            super().handle_message(message)

    def _refuse_request(self, message: Any, code: int, remedy: str) -> None:
        if hasattr(message, "id"):
            self._refuse(message.id, code, f"the server is not running: {remedy}")

    def _refuse(self, request: int | str, code: int, problem: str) -> None:
        self._send_response(request, error=types.ResponseError(code=code, message=problem))


def as_failure(error: Exception) -> JsonRpcException:
    """The reply for an error. Its message is for the user."""
    if isinstance(error, JsonRpcException):
        return error
    if isinstance(error, InputError):
        return JsonRpcInvalidParams(printable(str(error)))
    if isinstance(error, GrepoError):
        return JsonRpcException(printable(str(error)), types.LSPErrorCodes.RequestFailed)
    _log.error("unexpected error", exc_info=error)
    cause = " ".join(f"{type(error).__name__} ({error})".split())
    return JsonRpcException(printable(f"unexpected {cause}: the server's log says where it arose"))
