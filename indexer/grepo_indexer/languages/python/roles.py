"""Import these from `grepo_indexer.languages`."""

from grepo_indexer.languages import Role, role_of

__all__ = ["Role", "role_of"]
