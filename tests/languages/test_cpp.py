from pathlib import Path

import pytest

from grepo_indexer.languages import language_for
from grepo_model.issue.reader import read_issue

SAMPLES = Path(__file__).with_name("samples")
CART, RATES = (SAMPLES.joinpath(name).read_text() for name in ("header.h", "cpp.cpp"))
FILES = {
    "include/shop/cart.h": CART,
    "include/shop/basket.h": """
        #include "rates.h"
        namespace detail {
        template <class Item> struct Basket { int weight() const { return 1; } };
        inline int rounded(int amount) { return amount; }
        inline int max(int a, int b) { return a; }
        }
        """,
    "include/shop/rates.h": """
        #include "reader.hpp"
        class Rates { void load(); int added(int amount) const; std::vector<int> table_; };
        """,
    "include/shop/reader.hpp": """
        struct Reader {
          Reader(std::string path) {}
          int next() { return 0; }
          int skip() { Reader other("-"); return other.next(); }
          void push_back(int rate) {}
        };
        using Source = Reader;
        """,
    "src/rates.cpp": RATES,
    "src/use.cpp": """
        #include <shop/cart.h>
        int first(Source& source) { return source.next() + percent(1) + other::rounded(2); }
        """,
    "other/rates.hpp": "class Rates { int added(int amount) { return 0; } };\n",
    "tests/cart_test.cpp": """
        TEST_F(CartTest, AddsUp) {}
        TEST_SUITE("cart") {
        TEST_CASE("rounds 0.5 (up)", "[cart]") { SECTION("once") {} }
        }
        BOOST_FIXTURE_TEST_CASE(is_empty, Fixture) {}
        static void helper() {}
        """,
    "CMakeLists.txt": "gtest_discover_tests(cart_test)\n",
}


def parse(text, path="a.cpp"):
    return language_for(path).parse(text.encode())


def test_definitions():
    header = parse(CART, "cart.h")
    members = ["Cart", "~Cart", "price", "operator[]", "operator<", "operator()"]
    members += ["operator bool", "operator==", "Line", "Line.total", "net"]
    assert header.names[1:] == [
        *("SHOP_ROUND", "Priced", "Priced.price", "Cart"),
        *(f"Cart.{member}" for member in members),
    ]
    assert header.scopes[header.positions["Cart"]].spans == [[18, 50]]
    assert header.scopes[header.positions["Cart.Cart"]].parameters == ["size"]
    source = parse(RATES)
    assert source.names[1:] == [
        *("percent", "Rates.Rates", "Rates.~Rates", "Rates.load", "Rates.added", "operator<<"),
        *("twice", "Rates.Table.size", "shop_version", "hash", "hash.operator()"),
    ]
    assert source.scopes[source.positions["Rates.Rates"]].spans == [[12, 16]]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("template <class T, enable_if_t<is_small<T>{}, int> = 0> void read(T) {}", "read"),
        ("template <int N, enable_if_t<N < 3, int> = 0> void read() {}", "read"),
        ("template <class T> requires Small<T> auto read(T t) -> decltype(t.go()) {}", "read"),
        ("kit_inline Result<int> read() KIT_NOEXCEPT_IF(noexcept(open(a))) {}", "read"),
        ("bool operator== [[nodiscard]] (A a, A b) {}", "operator=="),
        ('long operator"" _km(const char*) {}', 'operator""_km'),
        ("A<T>::operator std::vector<T>() const {}", "A.operator vector"),
        ("void* A::operator new[](size_t size) {}", "A.operator new[]"),
        ("URL::URL(Text) : size_{1}, done_([] { return; }) {}", "URL.URL"),
        ('REGISTER("io.read").body([](Arguments given) { go(); });', "read"),
    ],
)
def test_heads(code, name):
    assert parse(f"{code}\nint next() {{}}\n").names[1:] == [name, "next"]


def test_a_header_is_of_the_language_that_it_holds():
    plain = "// class Reader: see io::read\nstruct point { int x; };\nint new(int class);\n"
    name_of = language_for("a.h").name_of
    assert [name_of(parse(text, "a.h")) for text in (plain, CART)] == ["c", "cpp"]


def test_calls_follow_types_bases_and_namespaces(graph_of):
    graph = graph_of(FILES)
    cart, reader = "include/shop/cart.h::", "include/shop/reader.hpp::Reader"
    assert graph.calls(f"{cart}Cart.price") == [
        "include/shop/basket.h::Basket.weight",
        f"{cart}Cart.net",
        "src/rates.cpp::Rates.added",
    ]
    assert graph.bases(f"{cart}Cart") == ["include/shop/basket.h::Basket", f"{cart}Priced"]
    assert graph.calls("src/rates.cpp::Rates.load") == [
        *(reader, f"{reader}.Reader", f"{reader}.next", f"{reader}.skip"),
        "src/rates.cpp::percent",
    ]
    assert graph.calls("src/rates.cpp::Rates.added") == ["include/shop/basket.h::rounded"]
    assert graph.calls(f"{reader}.skip") == [reader, f"{reader}.Reader", f"{reader}.next"]
    assert graph.calls("src/use.cpp::first") == [f"{reader}.next"]
    price = graph.nodes[f"{cart}Cart.price"]
    assert graph.edges.of(price).overridden(price) == graph.nodes[f"{cart}Priced.price"]


def test_commands(graph_of):
    start = "ctest --test-dir build --no-tests=error -R "
    commands = {
        test.partition("::")[2]: command.removeprefix(start)
        for test, command in graph_of(FILES).commands().items()
    }
    assert commands == {
        "CartTest.AddsUp": r"'(^|/)CartTest\.AddsUp($|[/<])'",
        "rounds 0·5 (up)": r"'(^|/)rounds 0\.5 \(up\)($|[/<])'",
        "is_empty": r"'(^|/)is_empty($|[/<])'",
    }


ARGUMENTS = "std::map<int, std::function<void (int)> >, " * 40 + "int"
LLDB = f"""\
* thread #1, stop reason = EXC_BAD_ACCESS (code=1, address=0x0)
  * frame #0: 0x0000000100 app`shop::Cart<{ARGUMENTS}>::operator[](this=0x0, at=1) \
at shop/cart.h:90:3
    frame #1: 0x0000000101 libc++.1.dylib`std::terminate() + 56
    frame #2: 0x0000000102 app`shop::Cart<int>::net() const::{{lambda(int)#1}}::operator()(int) \
at cart.h:54:3 [opt]
"""
GCC = """\
In file included from main.cpp:1:
/usr/include/shop/cart.h: In instantiation of \u2018Item& shop::Cart<Item>::operator[](int) \
[with Item = void]\u2019:
/usr/include/shop/cart.h:154:9:   required from \u2018int shop::Cart<Item>::net() const\u2019
main.cpp:4:8:   required from here
/usr/include/shop/cart.h:136:22: error: forming reference to void
/usr/include/shop/cart.h:37:8: note: candidate: bool operator<(const Cart&)
"""
CLANG = """\
/kit/include/shop/cart.h:136:22: error: cannot form a reference to 'void'
/kit/include/shop/cart.h:154:9: note: in instantiation of member function \
'shop::Cart<void>::operator[]' requested here
main.cpp:4:8: note: in instantiation of member function 'shop::Cart<void>::net' requested here
"""
MSVC = """\
1>C:\\My Work\\include\\shop\\cart.h(136,22): error C2182: illegal use of type 'void'
1>C:\\My Work\\include\\shop\\cart.h(154): note: see reference to function template instantiation \
'Item &shop::Cart<void>::operator [](int)' being compiled
1>C:\\app\\main.cpp(4): note: see reference to function template instantiation \
'int shop::Cart<void>::net(void) const' being compiled
"""


@pytest.mark.parametrize("text", [LLDB, GCC, CLANG, MSVC], ids=["lldb", "gcc", "clang", "msvc"])
def test_stacks_of_another_version(frames_in, text):
    issue = f"It fails\n\n```\n{text}```\n"
    assert frames_in(FILES, issue) == [
        ["include/shop/cart.h::Cart.net", "include/shop/cart.h::Cart.operator[]"]
    ]
    assert len(read_issue(issue).errors) == 1


def test_a_frame_in_an_amalgamation_is_placed_by_name(frames_in):
    files = FILES | {"single_include/shop/cart.h": CART}
    text = "app: single_include/shop/cart.h:30: int shop::Cart<T>::net(): Assertion `ok' failed."
    assert frames_in(files, f"It aborts\n\n{text}") == [["include/shop/cart.h::Cart.net"]]


def test_a_frame_in_a_copied_amalgamation_is_not_taken_for_a_namesake(frames_in):
    text = "It crashes\n\n#0  0x4f1 in shop::Offer::price (this=0x0) at cart.h:9120\n"
    assert frames_in(FILES, text) == [[]]


def test_other_libraries_frames_are_not_ours(frames_in):
    text = """It crashes

    #0 0x4f1 in Reader::next() /usr/include/c++/12/shop/reader.hpp:4
    #1 0x4f2 in Reader::next() /usr/include/other/io/reader.hpp:4
    """
    assert frames_in(FILES, text) == [[]]
