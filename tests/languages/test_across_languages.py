import pytest

from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.graph.calls import guessed_callees

PYO3 = {
    "src/lib.rs": """
        #[pyfunction]
        #[pyo3(signature = (text), name = "parse")]
        fn parse_text(text: &str) {}
        #[pyfunction]
        fn sum() {}
        fn hidden() {}

        #[pyclass(name = "Reader")]
        struct PyReader;
        #[pymethods]
        impl PyReader {
            #[new]
            fn create() -> Self { PyReader }
            fn read(&self) {}
        }
        #[cfg_attr(feature = "python", pyclass)]
        struct Pipe;
        #[pymethods]
        impl Pipe { fn read(&self) {} }
        impl Pipe { fn close(&self) {} }
        """,
    "kit/__init__.py": "from kit._native import Reader, parse as load\n",
    "kit/io.py": """
        import numpy
        from kit import _native
        from kit._native import parse as load

        def by_alias(): load("")
        def by_module(): _native.sum(); _native.hidden()
        def by_instance():
            reader = _native.Reader()
            reader.read()
        def by_chance(source): source.read(); source.close()
        def by_neither(): sum([]); numpy.sum([])

        class File:
            def close(self): pass
        """,
}


def guesses(graph, symbol):
    found = guessed_callees(Corpus(graph.snapshot), graph.edges.links(graph.nodes[symbol]))
    return [graph.symbols(some) for some in found]


def test_python_calls_what_rust_offers(graph_of):
    graph = graph_of(PYO3)
    assert graph.calls("kit/io.py::by_alias") == ["src/lib.rs::parse_text"]
    assert graph.calls("kit/io.py::by_module") == ["src/lib.rs::sum"]
    assert graph.calls("kit/io.py::by_instance") == [
        f"src/lib.rs::{name}" for name in ("PyReader", "PyReader.create", "PyReader.read")
    ]
    assert graph.calls("kit/io.py::by_neither") == guesses(graph, "kit/io.py::by_neither") == []


def test_callers_are_found_from_the_other_side(graph_of):
    graph = graph_of(PYO3)
    assert graph.callers("src/lib.rs::parse_text") == ["kit/io.py::by_alias"]
    assert graph.callers("src/lib.rs::PyReader.create") == ["kit/io.py::by_instance"]
    users = graph.edges.users(graph.nodes["src/lib.rs::Pipe.read"])
    assert (users.callers, graph.symbols(users.possible_callers)) == ([], ["kit/io.py::by_chance"])


def test_a_guess_stays_in_its_family_unless_it_is_offered(graph_of):
    assert guesses(graph_of(PYO3), "kit/io.py::by_chance") == [
        ["src/lib.rs::Pipe.read", "src/lib.rs::PyReader.read"],
        ["kit/io.py::File.close"],
    ]


def test_a_loaded_library_is_only_guessed_at(graph_of):
    script = "import ctypes\nlib = ctypes.CDLL('kit.so')\ndef run(): lib.kit_run()\n"
    graph = graph_of({"run.py": script, "lib.rs": '#[no_mangle] extern "C" fn kit_run() {}'})
    assert graph.calls("run.py::run") == []
    assert guesses(graph, "run.py::run") == [["lib.rs::kit_run"]]


@pytest.mark.parametrize(
    ("caller", "text", "callee", "offer"),
    [
        (
            "main.js::run",
            "const addon = require('./kit.node')\nfunction run() { addon.readAll() }",
            "lib.rs::read_all",
            "#[napi] fn read_all() {}",
        ),
        (
            "main.ts::run",
            "import { Reader } from './pkg'\nfunction run() { Reader.open() }",
            "lib.rs::Reader.new_reader",
            "#[wasm_bindgen] struct Reader;\n"
            "#[wasm_bindgen] impl Reader { #[wasm_bindgen(js_name = open)] fn new_reader() {} }",
        ),
        (
            "main.c::run",
            '#include "kit.h"\nvoid run(void) { kit_run(); }',
            "lib.rs::run",
            '#[unsafe(export_name = "kit_run")] pub extern "C" fn run() {}',
        ),
        (
            "main.go::run",
            'package main\nimport "C"\nfunc run() { C.start() }',
            "lib.rs::start",
            '#[unsafe(no_mangle)] pub extern "C" fn start() {}',
        ),
        (
            "Reader.java::Reader.read",
            "class Reader { native int read(); }\ninterface Source { int read(); }",
            "lib.rs::Java_Reader_read",
            '#[no_mangle] pub extern "system" fn Java_Reader_read() {}',
        ),
        (
            "Reader.java::Reader.read",
            "class Reader { native int read(); }",
            "reader.c::Java_Reader_read",
            "JNIEXPORT jint JNICALL Java_Reader_read(JNIEnv *env, jobject it) { return 1; }",
        ),
        (
            "main.py::run",
            "from _kit import *\ndef run(): read()",
            "kit.c::kit_read",
            "static PyObject *kit_read(PyObject *self, PyObject *args) { return NULL; }\n"
            'static PyMethodDef methods[] = {{"read", kit_read, METH_VARARGS, NULL}, {NULL}};',
        ),
        (
            "main.py::run",
            "import kit\ndef run(): kit.Reader().read_all()",
            "kit.cpp::Reader.ReadAll",
            "struct Reader { int ReadAll() { return 1; } };\nPYBIND11_MODULE(kit, m) {\n"
            '  py::class_<Reader>(m, "Reader").def("read_all", &Reader::ReadAll);\n}',
        ),
    ],
)
def test_each_kind_of_binding(graph_of, caller, text, callee, offer):
    graph = graph_of({caller.partition("::")[0]: text, callee.partition("::")[0]: offer})
    assert graph.calls(caller) == [callee]
    assert graph.callers(callee) == [caller]
