"""A GitHub host: where its API is, and which token is meant for it.

The variables are those of GitHub's own `gh` and of its Actions.
"""

import os
from dataclasses import dataclass
from typing import Self

_PUBLIC = "github.com"
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
THIS_MACHINE = ("localhost", "127.0.0.1")


@dataclass(frozen=True, slots=True)
class Host:
    name: str  # With its port, if it has one.
    scheme: str

    @classmethod
    def of(cls, name: str, scheme: str | None = None) -> Self:
        """Plain HTTP would show a token to the network, so only this machine is asked that way."""
        name = name.lower().removesuffix(":443")
        is_plain = (scheme or "").lower() == "http" and name.partition(":")[0] in THIS_MACHINE
        return cls(_PUBLIC if name == f"www.{_PUBLIC}" else name, "http" if is_plain else "https")

    @classmethod
    def over_ssh(cls, name: str) -> "Host":
        """A remote may name an alias from `~/.ssh/config`, like `work` or `github.com-work`."""
        if name.endswith(f".{_PUBLIC}") or name.startswith((f"{_PUBLIC}-", f"{_PUBLIC}_")):
            return cls.of(_PUBLIC)
        return cls.of(name) if "." in name else default_host()

    @property
    def api(self) -> str:
        chosen = os.environ.get("GITHUB_API_URL", "").strip()
        if chosen and self.name == actions_host().name:
            return chosen.rstrip("/")
        if self.name == _PUBLIC or self.name.endswith(".ghe.com"):
            return f"https://api.{self.name}"
        return f"{self.scheme}://{self.name}/api/v3"

    @property
    def token(self) -> tuple[str, str] | None:
        """Its variable's name, and its value."""
        named = _named_in("GH_HOST")
        variables: list[str] = []
        if self.name == _PUBLIC:
            variables.append("GH_TOKEN")
        elif named and named.name == self.name:
            variables += _ENTERPRISE_TOKENS
        if self.name == actions_host().name:
            variables.append("GITHUB_TOKEN")
        values = {variable: os.environ.get(variable, "").strip() for variable in variables}
        return next(((variable, value) for variable, value in values.items() if value), None)

    @property
    def how_to_sign_in(self) -> str:
        if self.name == actions_host().name:
            return "set GITHUB_TOKEN"
        if self.name == _PUBLIC:
            return "set GH_TOKEN"
        return f"set GH_HOST={self.name} and GH_ENTERPRISE_TOKEN"


def default_host() -> Host:
    return _named_in("GH_HOST") or actions_host()


def actions_host() -> Host:
    """The one that issued `GITHUB_TOKEN`."""
    return _named_in("GITHUB_SERVER_URL") or Host.of(_PUBLIC)


def _named_in(variable: str) -> Host | None:
    scheme, _, name = os.environ.get(variable, "").strip().rstrip("/").rpartition("://")
    return Host.of(name, scheme) if name else None
