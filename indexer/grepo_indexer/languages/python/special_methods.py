"""Special methods, which an issue implies without naming them."""

import re

from grepo_indexer.languages.language import Implied

# The special methods, how code calls them, and how prose or an error speaks of them.
_SPECIAL = {
    "eq ne": (r" [=!]= ", r"\b(?:in|un)?equal|\bcompar"),
    "lt le gt ge": (r"\w [<>]=? \w|\bsorted\(", r"\bcompar|\bsortable|\borderable"),
    "hash": (r"\bhash\(", r"\b(?:un)?hash"),
    "add radd iadd": (r"[\w)] ?\+=? ?[\w(]", r"\baddition\b|for \+"),
    "sub rsub isub neg": (r"[\w)] -=? [\w(]", r"\bsubtract|\bnegat(?:e|ion)"),
    "mul rmul imul matmul rmatmul": (r"[\w)] ?[*@]=? ?[\w(]", r"\bmultipl(?:y|ic)"),
    "truediv rtruediv floordiv div mod": (r"[\w)] //? [\w(]", r"\bdivi(?:de|sion|ding)"),
    "pow rpow": (r"[\w)] ?\*\* ?[\w(]", r"\bpower\b"),
    "and or rand ror xor invert": (r"[\w)] [&|^] [\w(~]|~\w", r"\bbitwise|for [&|]"),
    "getitem": (r"[\w)]\[", r"\bsubscript|\bslic(?:e|ing)|\bindexing"),
    "setitem": (r"\] ?= ", r"\bitem assignment"),
    "contains": (r"\b(?:if|assert|not) \S+ in ", r"\bmembership"),
    "iter next": (r"\b(?:iter|next|list)\(", r"\biterat|\biterable"),
    "len": (r"\blen\(", r"\blen\b|\blength of"),
    "bool nonzero": (r"\bbool\(", r"\btruth|\bfals[ey]y\b"),
    "str repr format": (r"\b(?:str|repr)\(", r"\brepr\b|\brepresentation|\bstr\b"),
    "getstate setstate reduce reduce_ex getnewargs": (r"\bpickle\.", r"pickl"),
    "copy deepcopy": (r"\b(?:deep)?copy\(", r"\bdeep ?cop"),
    "getattr getattribute setattr": (r"\b(?:has|get|set)attr\(", r"\bRecursionError"),
    "enter exit aenter aexit": (r"^\s*(?:async )?with ", r"\bcontext ?manager"),
    "call": (r"\)\(", r"\bcallable"),
    "del": (r"^\s*del ", r"\bgarbage|\bdestructor"),
}
IMPLIED = [
    Implied(
        [f"__{name}__" for name in names.split()], re.compile(code, re.M), re.compile(prose, re.I)
    )
    for names, (code, prose) in _SPECIAL.items()
]
