"""Which of a module's names `import *` may take."""

import re
from collections.abc import Callable

import numpy as np

from grepo_indexer.languages.parsed import POSTING, Field, ParsedFile
from grepo_indexer.terms import name_term, split

# __all__ += io.__all__; __all__.append(f.__name__); __all__ = [n for n in dir() if ...]
_COMPUTED = re.compile(r'[.:]__all__|__all__\.|"(?:dir|globals|locals|vars)["(]')


def export_rule(file: ParsedFile) -> Callable[[str], bool]:
    if "__all__" not in file.scopes[0].bindings:
        return lambda name: not name.startswith("_")
    if (terms := listed_terms(file)) is None:
        return lambda name: True
    spelt = set(terms)
    return lambda name: name_term(name) in spelt or split(name) == ([], None)


def listed_terms(file: ParsedFile) -> list[int] | None:
    """`__all__` is not parsed, but a name that no string of the module spells is not in it.

    None if there is no such list, or it is computed.
    """
    if "__all__" not in file.scopes[0].bindings or _COMPUTED.search(file.scope_json):
        return None
    own = np.frombuffer(file.posting_bytes, POSTING, file.nodes["postings"][0])
    return list(own["term"][own["fields"] & int(Field.STRING) > 0].tolist())
