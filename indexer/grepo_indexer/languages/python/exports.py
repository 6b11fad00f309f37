"""Which of a module's names `import *` may take."""

import re
from collections.abc import Callable

import numpy as np

from grepo_indexer.languages.parsed import POSTING, Field, ParsedFile
from grepo_indexer.terms import name_term, split

# __all__ += io.__all__; __all__.append(f.__name__); __all__ = [n for n in dir() if ...]
_COMPUTED = re.compile(r'[.:]__all__|__all__\.|"(?:dir|globals|locals|vars)["(]')


def export_rule(file: ParsedFile) -> Callable[[str], bool]:
    """The list is not parsed, but a name that no string of the module spells is not in it."""
    if "__all__" not in file.scopes[0].bindings:
        return lambda name: not name.startswith("_")
    if _COMPUTED.search(file.scope_json):
        return lambda name: True
    own = np.frombuffer(file.posting_bytes, POSTING, file.nodes["postings"][0])
    spelt = set(own["term"][own["fields"] & int(Field.STRING) > 0].tolist())
    return lambda name: name_term(name) in spelt or split(name) == ([], None)
