"""A GitHub host: where its API is, which token is meant for it, and why it forbids that token.

The variables are those of GitHub's own `gh` and of its Actions.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from grepo_indexer.errors import GrepoError
from grepo_indexer.escapes import printable

_PUBLIC = "github.com"
_TENANTS = ".ghe.com"  # Enterprise Cloud with data residency, which GitHub itself runs.
_LONGEST_QUOTE = 300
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
        if self.name == _PUBLIC or self.name.endswith(_TENANTS):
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
        if self.name.endswith(_TENANTS):  # Last, since it may be meant for github.com.
            variables.append("GH_TOKEN")
        for variable in variables:
            if value := os.environ.get(variable, "").strip():
                if not (value.isascii() and value.isprintable()):  # httpx's error would quote it.
                    raise GrepoError(f"{variable} has characters that no token has: set it again")
                return variable, value
        return None

    @property
    def how_to_sign_in(self) -> str:
        if self.name == actions_host().name:
            return "set GITHUB_TOKEN"
        if self.name == _PUBLIC or self.name.endswith(_TENANTS):
            return "set GH_TOKEN"
        return f"set GH_HOST={self.name} and GH_ENTERPRISE_TOKEN"

    def forbidding(self, what: str, headers: Mapping[str, str], body: bytes) -> str:
        """The cause and the remedy of a 403 that is no rate limit. An expired token gets a 401."""
        try:
            said = printable(json.loads(body)["message"][:_LONGEST_QUOTE].strip())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            said = ""
        start = f"{self.name} forbids {what}"
        quoted = f"{start} ({said})" if said else start
        if (token := self.token) is None:
            return f"{quoted}: {self.how_to_sign_in}"
        # required; url=https://github.com/orgs/acme/sso?authorization_request=…
        state, _, page = headers.get("x-github-sso", "").partition("; url=")
        if state != "required" and "SAML" not in said:
            return f"{quoted}: use a token that may read it, as {token[0]}"
        is_own = page.startswith(f"https://{self.name}/")
        where = printable(page) if is_own else "the token's settings"
        return f"{start}: open {where} to authorize {token[0]} for single sign-on"


def default_host() -> Host:
    return _named_in("GH_HOST") or actions_host()


def actions_host() -> Host:
    """The one that issued `GITHUB_TOKEN`."""
    return _named_in("GITHUB_SERVER_URL") or Host.of(_PUBLIC)


def _named_in(variable: str) -> Host | None:
    scheme, _, name = os.environ.get(variable, "").strip().rstrip("/").rpartition("://")
    return Host.of(name, scheme) if name else None
