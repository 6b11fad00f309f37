"""The names by which other languages call Rust: by PyO3, napi-rs, wasm-bindgen and C's ABI."""

import re
from functools import lru_cache

from grepo_indexer.languages.common.syntax.structure import Found
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.rust.parsing.attributes import without_strings

_WORD = re.compile(r"\w+")
_BINDERS = {"pyfunction", "pyfn", "pyclass", "pymodule", "napi", "wasm_bindgen"}
_BINDERS |= {"no_mangle", "export_name"}
_FOR_ALL_METHODS = {"pymethods", "wasm_bindgen"}
_NOT_CALLED = {"getter", "setter", "classattr", "no_export", "module_exports"}
# pyo3(name = "load"), napi(js_name = "load"), wasm_bindgen(js_name = load), export_name = "load"
_RENAMED = re.compile(
    r"(?:\b(?:py(?:o3|function|fn|class|module)|napi|wasm_bindgen)\([^#]{0,300}?\b(?:js_)?|#\["
    r'|\bexport_)name\s*+=\s*+"?([\w$]++)'
)
# Java_org_kit_Reader_read_1all__I is `read_all`
_JNI_PART, _JNI_SIGNATURE = re.compile(r"_(?!\d)"), re.compile(r"__(?!1)")
_UNDERSCORE = re.compile(r"(?<=[^_])_{1,9}+([^_])")


@lru_cache(maxsize=8)  # Each method asks for those of its `impl`.
def _words(attributes: str) -> frozenset[str]:
    return frozenset(_WORD.findall(without_strings(attributes)))


def offered_name(qualified: str, one: Found, attributes: str, of_impl: str) -> str:
    """As `parsed.OFFERED` describes it, or "" if the item is not offered."""
    words, around = _words(attributes), _words(of_impl)
    is_method = bool(around & _FOR_ALL_METHODS or "napi" in around & words)
    is_function = one.kind is Kind.FUNCTION
    if not (is_method or words & _BINDERS) or (is_function and words & _NOT_CALLED):
        return ""
    *owners, name = qualified.split(".")
    if renamed := _RENAMED.search(attributes):
        name = renamed[1]
    elif "napi" in words and is_function:
        name = _UNDERSCORE.sub(lambda found: found[1].upper(), name)
    elif name.startswith("Java_"):
        name = _JNI_PART.split(_JNI_SIGNATURE.split(name)[0])[-1].replace("_1", "_")
    if not is_method or not owners:
        return name
    return f"{owners[-1]}()" if words & {"new", "constructor"} else f"{owners[-1]}.{name}"
