"""The functions that a file offers to Python, Java and JavaScript, and under which names."""

import re
from collections.abc import Iterator

from grepo_indexer.languages.c.parsing.layout import Layout
from grepo_indexer.languages.c.parsing.names import owners_in

_NAME = rb'"(?P<name>\w++)"'
# What a cast or an `&` may precede: `(PyCFunction) read`, `overload_cast<int>(&Reader::read)`
_FUNCTION = (
    rb'(?:[^"&;{}\[]{0,200}?[(\s)]&|&|(?:\w*+\([\w\s(*)]{1,60}\)\s*+(?=\w))|\w++(?:<\w++>)?\()?'
    rb"(?P<owners>(?:\w++::){0,8})(?P<function>\w++)\s*+(?=[,)}>])"
)
# By the word without which a file has none.
_TABLES = {
    # {"read", (PyCFunction) read, METH_VARARGS}
    b"METH_": [rb"\{\s*+%s\s*+,\s*+%s\)*+\s*+,\s*+METH_" % (_NAME, _FUNCTION)],
    # .def("read", &Reader::read), .def_static("open", open), .def("size", [](Reader& it) {})
    b".def": [rb"\.def(?:_static|_prop\w++)?\(\s*+%s\s*+,\s*+(?:\[|%s)" % (_NAME, _FUNCTION)],
    # {"read", "(I)V", (void*) read}
    b"JNINativeMethod": [rb'\{\s*+%s\s*+,\s*+"\([^"]*+"\s*+,\s*+%s' % (_NAME, _FUNCTION)],
    b"napi_": [
        # napi_create_function(env, "read", NAPI_AUTO_LENGTH, Read, NULL, &made)
        rb"napi_create_function\(\s*+\w++,\s*+%s,\s*+\w++,\s*+%s" % (_NAME, _FUNCTION),
        # {"read", NULL, Read, …}, DECLARE_NAPI_METHOD("read", Read)
        rb"(?:\{|METHOD\(|PROPERTY\()\s*+%s,\s*+(?:(?:0|NULL|nullptr),\s*+)?%s"
        % (_NAME, _FUNCTION),
    ],
    b"Napi": [
        # exports.Set("read", Napi::Function::New(env, Read))
        rb"%s\)?\]?\s*+[,=]\s*+(?:Napi::)?Function::New(?:\(\s*+\w++,\s*+|<)%s"
        % (_NAME, _FUNCTION),
        # InstanceMethod("read", &Reader::Read), InstanceMethod<&Reader::Read>("read")
        rb"(?:Method|Accessor)\(\s*+%s,\s*+%s" % (_NAME, _FUNCTION),
        rb"(?:Method|Accessor)<%s>\(\s*+%s" % (_FUNCTION, _NAME),
    ],
}
# Java_org_kit_Reader_read_1all__I, where `_1` is an underscore and `__` starts the signature
_JNI_PART = re.compile(r"_(?!\d)")


def offers(layout: Layout) -> Iterator[tuple[str, str, int]]:
    """Each name, with its function and its place. A lambda's function is ""."""
    source, code = layout.source, layout.code
    for word, patterns in _TABLES.items():
        for pattern in patterns if word in code else ():
            for found in re.finditer(pattern, source):
                is_code = code[found.start("name") - 1] == ord('"')  # And no comment.
                if is_code and found["function"] not in (b"0", b"NULL", b"nullptr"):
                    owners = owners_in(found["owners"] or b"", layout.namespaces)
                    function = ".".join([*owners, (found["function"] or b"").decode()])
                    yield found["name"].decode(), function, found.start()
    for one in layout.found:
        if "registered" in one.flags:
            yield one.name, one.name, one.span[0]
        elif one.name.startswith("Java_"):
            name = _JNI_PART.split(re.split(r"__(?!1)", one.name)[0])[-1]
            yield name.replace("_1", "_"), one.name, one.span[0]
