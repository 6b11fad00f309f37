from pathlib import Path

import numpy as np
import pytest

from grepo_indexer.languages import Role, language_for, language_of, role_of
from grepo_indexer.languages.parsed import POSTING, Field, Mark
from grepo_indexer.terms import name_term
from grepo_model.issue.reader import read_issue

RUST = language_for("a.rs")
CART = Path(__file__).with_name("samples").joinpath("rust.rs").read_text()
FILES = {
    "Cargo.toml": """
        [package]
        name = "shop"
        [dependencies]
        shop_rates = { package = "tax-rates", path = "crates/rates" }
        [workspace]
        members = ["crates/*"]
        """,
    "src/lib.rs": "#[macro_use]\npub mod cart;\npub mod people;\npub use cart::Cart;\n",
    "src/cart.rs": CART,
    "src/people/mod.rs": """
        mod methods;
        pub struct Customer { pub voucher: Voucher }
        pub struct Voucher(Basket);
        #[derive(Default)]
        pub struct Basket;
        pub fn greet() -> Result<u32, Error> {
            let customer = Customer::find("Ann")?;
            customer.voucher.0.weight();
            Ok(crate::cart::LIMIT + customer.voucher())
        }
        """,
    "src/people/methods.rs": """
        use super::*;
        use crate::cart::Priced;
        impl Customer {
            pub fn find(name: &str) -> io::Result<Self> { Self::first() }
            fn first() -> io::Result<Self> { todo!() }
            pub fn voucher(&self) -> u32 { 1 }
        }
        impl super::Basket {
            pub fn weight(&self) -> u32 { 1 }
        }
        impl Priced for Basket {
            fn price(&self) -> u32 { Basket::default().weight() }
        }
        """,
    "src/bin/till.rs": "#[test]\nfn r#loop() {}\n",
    "tests/checkout/main.rs": "mod paying;\n",
    "tests/checkout/paying.rs": """
        fn cart() -> shop::Cart<u32> { todo!() }
        #[rstest]
        #[case(1)]
        fn pays(#[case] floor: u32) { assert!(cart().total(0, floor).is_ok()); }
        """,
    "crates/rates/Cargo.toml": '[package]\nname = "tax-rates"\n',
    "crates/rates/src/lib.rs": """
        #[path = "european.rs"]
        mod tax;
        pub mod prelude { pub use crate::tax::{with_tax as added}; pub use super::tax::*; }
        """,
    "crates/rates/src/european.rs": """
        pub fn with_tax(amount: u32) -> u32 { added(amount) }
        pub fn added(amount: u32) -> u32 { amount }
        #[test]
        fn adds() {}
        """,
    "plugin/Cargo.toml": '[package]\nname = "plugin"\n',
    "plugin/src/lib.rs": "pub fn added(amount: u32) -> u32 { amount }\n#[test]\nfn loads() {}\n",
}
REGISTRY = "/home/me/.cargo/registry/src/index.crates.io-6f17d22bba15001f"
PANIC = f"""\
It panics

```
thread 'main' (4021) panicked at {REGISTRY}/tax-rates-1.0.0/src/european.rs:2:30:
attempt to add with overflow
stack backtrace:
   0: rust_begin_unwind
             at /rustc/7737e0b5c4103216/library/std/src/panicking.rs:584:5
   1: tax_rates::tax::added
             at {REGISTRY}/tax-rates-1.0.0/src/european.rs:2:30
   2:     0x55d5c6a1 - shop::cart::Cart<T>::total::{{{{closure}}}}::h4f1c0e9a7b3d2c58
             at {REGISTRY}/shop-0.4.1/src/cart.rs:137:9
   3: <other::cart::Cart as core::fmt::Display>::fmt
             at {REGISTRY}/other-0.4.1/src/cart.rs:56:9
   4: shop::people::methods::<impl shop::cart::Priced for shop::people::Basket>::price
             at C:\\work\\shop\\src\\people\\methods.rs:12
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
```
"""


def marked(source, mark):
    parsed = RUST.parse(source.encode())
    return [
        name for name, it in zip(parsed.names, parsed.nodes["traits"], strict=True) if it & mark
    ]


def test_definitions():
    parsed = RUST.parse(CART.encode())
    assert parsed.names[1:] == [
        *("Priced", "Priced.price", "Priced.is_free", "Cart", "Refusal", "Outcome", "Cart.total"),
        *("Cart.net", "Cart.fmt", "Basket.next", "check", "refuse", "printer", "today"),
        *("clock.now", "tests.empty", "tests.totals", "tests.waits"),
    ]
    total = parsed.scopes[parsed.positions["Cart.total"]]
    assert (total.spans, total.parameters) == ([[35, 43]], ["discount", "floor"])
    assert parsed.scopes[parsed.positions["printer"]].spans == [[84, 84], [86, 86]]


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("impl<'a> Read for &'a [io::Byte] { fn r#try() {} }", ["[Byte].try"]),
        ("impl dyn Reader + Send { fn read() {} }", ["Reader.read"]),
        ("impl Pipe { cfg_unix! { cfg_io! { fn open() {} } } }", ["Pipe.open"]),
        ("pin_project! { pub struct Timeout<T> { #[pin] value: T } }", ["Timeout"]),
        ("const _: () = { impl Pipe { fn open() {} } };", ["Pipe.open"]),
        ("fn derive() { quote! { fn made() {} } }", ["derive"]),
        ("macro_rules! make { () => { inner! { fn made() {} } } }", ["make"]),
        ("odd! { fn => ) ( struct }\nfn after() {}", ["after"]),
    ],
)
def test_names(source, names):
    assert RUST.parse(source.encode()).names[1:] == names


def test_inline_tests_are_marked_but_not_what_they_stand_in_for():
    assert marked(CART, Mark.TEST) == ["tests.totals", "tests.waits"]
    assert marked(CART, Mark.TEST_CODE) == ["tests.empty", "tests.totals", "tests.waits"]


@pytest.mark.parametrize(
    ("attribute", "is_test_code"),
    [
        ("#![cfg(test)]", True),
        ("#[cfg(all(not(miri), test))]\n/// Why.\n#[inline]", True),
        ("#[cfg_attr(web, wasm_bindgen_test)]", True),
        ("#[cfg(any(test, unix))]", False),
        ('#[cfg(feature = "test")]', False),
        ("#[cfg(not(all(unix, test)))]", False),
        ("#[cfg_attr(test, allow(dead_code))]", False),
        ("#[cfg(test)]\nuse std::io;", False),
    ],
)
def test_what_only_tests_compile(attribute, is_test_code):
    assert marked(f"{attribute}\nfn f() {{}}", Mark.TEST_CODE) == ["f"] * is_test_code


def test_calls_follow_imports_crates_and_types(graph_of):
    graph = graph_of(FILES)
    assert graph.calls("src/cart.rs::Cart.total") == [
        "crates/rates/src/european.rs::with_tax",
        *("src/cart.rs::Cart.net", "src/cart.rs::Refusal", "src/cart.rs::check"),
        "src/people/methods.rs::Basket.weight",
    ]
    assert graph.calls("src/cart.rs::check") == ["src/cart.rs::refuse"]
    assert graph.calls("src/cart.rs::today") == ["src/cart.rs::clock.now"]
    assert graph.callers("src/people/methods.rs::Customer.voucher") == [
        "src/cart.rs::Cart.net",
        "src/people/mod.rs::greet",
    ]
    assert graph.callers("src/people/methods.rs::Basket.weight") == [
        *("src/cart.rs::Cart.total", "src/people/methods.rs::Basket.price"),
        "src/people/mod.rs::greet",
    ]
    assert graph.callers("src/cart.rs::Cart.total") == [
        "src/cart.rs::tests.totals",
        "tests/checkout/paying.rs::pays",
    ]
    assert graph.callers("crates/rates/src/european.rs::with_tax") == ["src/cart.rs::Cart.total"]
    (limit,) = graph.edges.variables("LIMIT")
    readers = graph.symbols(graph.edges.uses(limit).readers)
    assert readers == ["src/cart.rs::Cart.total", "src/people/mod.rs::greet"]


def test_a_trait_is_joined_to_what_implements_it_elsewhere(graph_of):
    graph = graph_of(FILES)
    priced, price = (graph.nodes[f"src/cart.rs::{name}"] for name in ("Priced", "Priced.price"))
    assert graph.symbols(graph.edges.overriders(price)) == ["src/people/methods.rs::Basket.price"]
    assert graph.symbols(graph.edges.users(priced).subclasses) == ["src/people/mod.rs::Basket"]


def test_namesakes_are_told_apart(graph_of):
    source = """
        mod parse;
        use parse::parse;
        fn format() {}
        fn size() {}
        struct Page { size: u32 }
        impl Page {
            fn size(&self) -> u32 { self.size }
            fn map(&self) {}
        }
        fn by_path(parse: u32) { parse::parse(); }
        fn by_import() { parse(); }
        fn by_neither(page: Option<Page>) {
            format!("{}", std::fs::size());
            page.map(|size| size());
            Other { size: 1 };
        }
        """
    graph = graph_of({"src/lib.rs": source, "src/parse.rs": "pub fn parse() {}"})
    assert graph.callers("src/parse.rs::parse") == ["src/lib.rs::by_import", "src/lib.rs::by_path"]
    assert graph.calls("src/lib.rs::by_neither") == graph.reads("src/lib.rs::Page.size") == []
    assert graph.reads("src/lib.rs::by_neither") == ["src/lib.rs::Page"]


def test_circles_and_a_broken_manifest_leave_the_rest(graph_of):
    source = """
        pub use self::a::*; use self::x as y; use self::y as x;
        mod a { pub use super::*; pub fn f() { x(); g(); let v = v.f(); A::f(); C.f(); } }
        type A = B; type B = A; const C: D = 1; const D: C = 1; fn g() {}
        """
    graph = graph_of({"Cargo.toml": "[package", "src/lib.rs": source})
    assert graph.calls("src/lib.rs::a.f") == ["src/lib.rs::g"]


def test_commands(graph_of):
    assert graph_of(FILES).commands() == {
        "crates/rates/src/european.rs::adds": "cargo test -p tax-rates --lib tax::adds -- --exact",
        "plugin/src/lib.rs::loads": (
            "cargo test --manifest-path plugin/Cargo.toml --lib loads -- --exact"
        ),
        "src/bin/till.rs::loop": "cargo test -p shop --bin till 'r#loop' -- --exact",
        "src/cart.rs::tests.totals": "cargo test -p shop --lib cart::tests::totals -- --exact",
        "src/cart.rs::tests.waits": "cargo test -p shop --lib cart::tests::waits -- --exact",
        "tests/checkout/paying.rs::pays": "cargo test -p shop --test checkout paying::pays",
    }


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: text,
        lambda text: "\n".join(line.strip() for line in text.split("\n")),
        lambda text: text.replace("\n", "\n> "),
        lambda text: text.replace("\n", "\n2024-05-01T12:00:03Z web | "),
    ],
)
def test_a_backtrace(frames_in, pasted):
    assert frames_in(FILES, pasted(PANIC)) == [
        [
            "src/people/methods.rs::Basket.price",
            "src/cart.rs::Cart.total",
            "crates/rates/src/european.rs::added",
        ]
    ]
    assert read_issue(pasted(PANIC)).errors == ("attempt to add with overflow",)


def test_a_backtrace_without_files(frames_in):
    text = """It panics
        thread 'main' panicked at 'explicit panic', library/core/src/cart.rs:37:5
        stack backtrace:
           0: core::panicking::panic_fmt
           1: <&shop::cart::Cart<alloc::vec::Vec<fn() -> u8>> as core::fmt::Display>::fmt
           2: other::cart::Cart<T>::total
           3: shop[9c0f3a1b]::people::greet::<u8>::{closure#0}
           4: main
        """
    assert frames_in(FILES, text) == [["src/people/mod.rs::greet", "src/cart.rs::Cart.fmt"]]


@pytest.mark.parametrize(
    ("text", "error", "frames"),
    [
        ("thread 'a' panicked at 'it's dear', src/cart.rs:39:5", "it's dear", ["Cart.total"]),
        (
            "panicked at 'unequal\n  left: `1`,\n right: `2`', src/cart.rs:49",
            "unequal",
            ["Cart.net"],
        ),
        (
            "error[E0308]: mismatched\n  --> src/cart.rs:78:9",
            "error[E0308]: mismatched",
            ["refuse"],
        ),
        ("thread 'main' panicked at /home/me/app/src/lib.rs:1:5:\nmy own", "my own", []),
        (f"thread 'a' panicked at {REGISTRY}/other-1.0.0/src/cart.rs:39:5:\ntheirs", "theirs", []),
    ],
)
def test_a_place(frames_in, text, error, frames):
    assert frames_in(FILES, f"It fails\n\n{text}") == [[f"src/cart.rs::{it}" for it in frames]]
    assert read_issue(f"It fails\n\n{text}").errors == (error,)


def test_other_numbered_stacks_are_not_taken():
    text = "Abort\n\n 1: 0xb09980 node::Abort() [node]\n 2: v8::internal::Heap::Collect(int) [node]"
    assert read_issue(text).tracebacks == ()


def test_what_is_not_written_here_stays_out_of_the_way():
    for path in ("target/out.rs", "web/target/wasm32-wasip1/debug/a.rs", "vendor/serde/src/de.rs"):
        assert language_of(path) is None
    roles = {
        "src/target/debug/mod.rs": Role.SOURCE,
        "src/commands/test.rs": Role.SOURCE,
        "src/io/tests.rs": Role.TEST,
        "kit/benches/read.rs": Role.AUXILIARY,
    }
    assert {path: role_of(path) for path in roles} == roles


@pytest.mark.parametrize(
    "source",
    [
        "macro_rules! retry { ($call:expr) => { pause() }; }",
        "pub struct Kettle<Litres> { pause: u32 }",
    ],
)
def test_what_stands_between_the_braces_is_no_signature(source):
    postings = np.frombuffer(RUST.parse(source.encode()).posting_bytes, POSTING)

    (fields,) = postings["fields"][postings["term"] == name_term("pause")].tolist()

    assert not fields & Field.SIGNATURE
