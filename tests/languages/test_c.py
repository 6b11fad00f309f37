from pathlib import Path

import pytest

from grepo_indexer.languages import Role, language_for, language_of, role_of
from grepo_indexer.languages.parsed import OFFERED

QUEUE = Path(__file__).with_name("samples").joinpath("c.c").read_text()
FILES = {
    "src/queue.c": QUEUE,
    "src/queue.h": "int queue_push(struct queue *queue, job_t job);\nextern int waiting;\n",
    "src/fail.c": """
        #include <kit/log.h>
        int failures;
        static int grow(int size) { return size; }
        static int hidden(void) { return failures; }
        void queue_fail(struct queue *queue, const char *why) { log_line(why); free(queue); }
        """,
    "src/main.c": """
        #include "queue.h"
        static struct command commands[] = {{"push", queue_push}};
        int main(void) { hidden(); helper(); return queue_push(0, 0) + QUEUE_LIMIT; }
        """,
    "include/kit/log.h": "static inline void log_line(const char *text) {}\n",
    "compat/log.h": "#define log_line(text) puts(text)\n#define free(it) checked_free(it)\n",
    "tests/test_queue.c": "void helper(void) {}\nvoid test_push(void) { queue_push(0, 0); }\n",
    "CMakeLists.txt": "add_test(NAME queue COMMAND test_queue)\n",
}


def parse(text, path="a.c"):
    return language_for(path).parse(text.encode())


def test_definitions():
    parsed = parse(QUEUE)
    assert parsed.names[1:] == [
        *("QUEUE_CHECK", "job_t", "queue", "state", "grow", "queue_push", "wait_for"),
        *("queue_drain", "queue_copy", "queue_handler", "enqueue", "queue_size"),
    ]
    spans = {name: scope.spans for name, scope in zip(parsed.names, parsed.scopes, strict=True)}
    assert spans["QUEUE_CHECK"] == [[6, 9]]
    assert spans["grow"] == [[28, 34]]
    assert spans["wait_for"] == [[46, 46], [48, 48]]
    assert spans["queue_drain"] == [[52, 64]]
    assert spans["queue_copy"] == [[71, 76]]
    assert spans["queue_size"] == [[88, 88]]
    assert parsed.scopes[parsed.positions["queue_push"]].parameters == ["queue", "job"]
    assert parsed.clean


@pytest.mark.parametrize(
    "head",
    [
        "static void __printf(1, 2) read(const char *format, ...)",
        "int read(struct file *file) __releases(file->lock)",
        "struct point read(void)",
        "PREFIX(read)(int size)",
        "int (read)(int size)",
        "__nonnull((1)) int NOTHROW(read(char *to))",
        "DECLARE_LOCK(lock)\nint read(void)",
        "#ifdef WIDE\nint read(long size)\n#else\nint read(int size)\n#endif",
        "SYSCALL_DEFINE1(read, int, size)",
    ],
)
def test_a_name_among_macros(head):
    assert parse(f"{head}\n{{\n}}\nint next(void) {{}}\n").names[1:] == ["read", "next"]


def test_an_unclosed_block_keeps_the_rest():
    parsed = parse("void first(void)\n{\n    if (x) {\n}\n\nvoid second(void)\n{\n}\n")
    assert (parsed.names[1:], parsed.clean) == (["first", "second"], False)


def test_calls_follow_includes_and_stop_at_static(graph_of):
    graph = graph_of(FILES)
    assert graph.calls("src/main.c::main") == ["src/queue.c::queue_push"]
    assert graph.calls("src/queue.c::queue_push") == [
        "src/queue.c::grow",
        "src/queue.c::queue_size",
    ]
    assert graph.calls("src/queue.c::QUEUE_CHECK") == ["src/fail.c::queue_fail"]
    assert graph.calls("src/fail.c::queue_fail") == ["include/kit/log.h::log_line"]
    assert graph.reads("src/main.c") == ["src/queue.c::queue_push"]
    (failures,) = graph.edges.variables("failures")
    assert graph.symbols(graph.edges.uses(failures).readers) == ["src/fail.c::hidden"]


def test_commands(graph_of):
    assert graph_of(FILES).commands() == {
        "tests/test_queue.c::test_push": "ctest --test-dir build --no-tests=error -R queue"
    }


GDB = """\
Program received signal SIGSEGV, Segmentation fault.
#0  __strlen_avx2 () at ../sysdeps/x86_64/multiarch/fail.c:4
#1  0x00007ffff7e1 in grow (queue=0x5555,
    why=0x0)
    at /home/me/kit/src/queue.c:131
        size = 3
#2  0x00007ffff7e2 in ?? () from /usr/lib/libc.so.6
No symbol table info available.
#3  0x00005555551a in queue_push (queue=0x5555, job=...) at ../src/queue.c:41
"""
VALGRIND = """\
==71== Invalid read of size 4
==71==    at 0x4005F1: grow.constprop.0 (queue.c:32)
==71==    by 0x4E5A10: qsort (in /usr/lib/libc.so.6)
==71==    by 0x400620: queue_push (queue.c:41)
"""
SANITIZER = """\
==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020
    #0 0x55ee96 in grow /src/kit/src/queue.c:32:5
    #1 0x55ee97 in queue_push /src/kit/src/queue.c:41
    #2 0x55ee98 in _start (/out/app+0x22c0)

freed by thread T0 here:
    #0 0x7faa04 in free ../../../../src/libsanitizer/asan/fail.c:5
    #1 queue_fail /src/kit/src/fail.c:5:9 (app+0x4f1)
"""
PUSHED = ["src/queue.c::queue_push", "src/queue.c::grow"]


@pytest.mark.parametrize("prefix", ["", "> ", "2024-05-01T12:00:03Z job | "])
@pytest.mark.parametrize(
    ("text", "stacks"),
    [(GDB, [PUSHED]), (VALGRIND, [PUSHED]), (SANITIZER, [PUSHED, ["src/fail.c::queue_fail"]])],
    ids=["gdb", "valgrind", "sanitizer"],
)
def test_stacks(frames_in, text, stacks, prefix):
    pasted = "".join(prefix + line for line in text.splitlines(keepends=True))
    assert frames_in(FILES, f"It crashes\n\n{pasted}") == stacks


@pytest.mark.parametrize(
    "line",
    [
        "app: src/queue.c:131: grow: Assertion `size > 0' failed.",
        "Assertion failed: (size > 0), function grow, file queue.c, line 131.",
        "Assertion failed: size > 0 (src/queue.c: grow: 131)",
        "Assertion failed: size > 0, file C:\\My Work\\kit\\src\\queue.c, line 32",
        "/kit/src/queue.c:32:5: runtime error: signed integer overflow",
    ],
)
def test_a_failure_on_one_line(frames_in, line):
    assert frames_in(FILES, f"It aborts\n\n{line}\n") == [["src/queue.c::grow"]]


def test_the_reporters_own_main_is_not_ours(frames_in):
    assert frames_in(FILES, "It fails\n\nsrc/main.c:3:5: error: too few arguments\n") == [[]]


@pytest.mark.parametrize(
    ("code", "function"),
    [
        (
            'PyMethodDef all[] = {{"read", (PyCFunction)(void (*)(void)) do_read, METH_O}};',
            "do_read",
        ),
        ('PyMethodDef all[] = {{"read", _PyCFunction_CAST(do_read), METH_O}};', "do_read"),
        ('PYBIND11_MODULE(kit, m) { c.def("read", &kit::Reader::read, "Reads."); }', "Reader.read"),
        ('NB_MODULE(kit, m) { m.def("read", nb::overload_cast<int>(&do_read)); }', "do_read"),
        ('void bind(Module m) { m.def("read", [](int size) { return size; }); }', "bind"),
        ("JNIEXPORT jint JNICALL Java_kit_Io_read__I(JNIEnv *env) {}", "Java_kit_Io_read__I"),
        ('JNINativeMethod all[] = {{"read", "(I)V", (void *) do_read}};', "do_read"),
        ('napi_property_descriptor all[] = {{"read", NULL, Read, NULL}};', "Read"),
        ('void init() { exports.Set("read", Napi::Function::New(env, Read)); }', "Read"),
        ('REGISTER("io.read").body([](Arguments given) { go(); });', "read"),
        ('// m.def("read", &gone);\nvoid bind(Module m) { m.def(name, &do_read); }', None),
    ],
)
def test_what_other_languages_call(code, function):
    assert parse(code, "a.cpp").scopes[0].bindings.get(OFFERED + "read") == function


def test_what_is_not_written_here_stays_out_of_the_way():
    assert language_of("build/CMakeFiles/3.25/CompilerId.c") is None
    copies = ["single_include/kit/kit.hpp", "deps/z/inflate.c", "lib/gtest/gtest.h", "io.pb.cc"]
    assert set(map(role_of, copies)) == {Role.VENDORED}
    assert set(map(role_of, ["src/io_test.cc", "lib/test/io.c", "src/IoTest.cpp"])) == {Role.TEST}
    assert set(map(role_of, ["src/latest.c", "include/kit/test_spec.h"])) == {Role.SOURCE}
    why_skipped = language_for("a.c").why_skipped
    assert why_skipped(b"/* Generated by Cython 3.0.8 */\nint a;\n") == "generated by Cython"
    assert why_skipped(b'const char *mark = "Generated by Cython";\n') is None


@pytest.mark.parametrize("path", ["a.c", "a.cpp"])
@pytest.mark.parametrize(
    ("opening", "closing"), [("struct a {", "};"), ("namespace a {", "}"), ("#if A\n", "#endif\n")]
)
def test_deep_nesting_keeps_the_rest(path, opening, closing):
    assert "last" in parse(opening * 2000 + closing * 2000 + "\nint last() {}\n", path).names
