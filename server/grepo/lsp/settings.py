"""What the user can turn off."""

import logging
from dataclasses import dataclass, replace

_log = logging.getLogger(__name__)

FIELDS = {
    "codeLens": "code_lens",
    "hover": "hover",
    "diagnostics": "diagnostics",
    "codeAction": "code_action",
    "statusNotifications": "status_notifications",
}


@dataclass(frozen=True, slots=True)
class Settings:
    code_lens: bool = True
    hover: bool = True
    diagnostics: bool = True
    code_action: bool = True
    status_notifications: bool = False

    def updated(self, given: object) -> "Settings":
        """Takes `{"hover": false}` or `{"grepo": {"hover": false}}`. It ignores other keys."""
        if not isinstance(given, dict):
            return self
        changes = {}
        for key, field in FIELDS.items():
            if isinstance(value := given.get(key), bool):
                changes[field] = value
            elif value is not None:
                _log.warning("ignoring the setting %s: it must be true or false", key)
        return replace(self, **changes).updated(given.get("grepo"))
