from pathlib import Path

import pytest

from grepo_indexer.languages import Role, language_for, language_of, role_of
from grepo_indexer.languages.stacks import Stacks
from grepo_model.issue.reader import PathMention, read_issue

JAVA = language_for("A.java")
SOURCE = Path(__file__).with_name("samples").joinpath("java.java").read_text("utf-8")
MAIN = "core/src/main/java/org/shop"
CART, BASKET = f"{MAIN}/Cart.java", f"{MAIN}/Basket.java"
CUSTOMER, RATES = f"{MAIN}/people/Customer.java", f"{MAIN}/rates/Rates.java"
FILES = {
    CART: SOURCE,
    BASKET: "package org.shop; class Basket { Basket(int n) {} int weight() { return 1; } }",
    CUSTOMER: "package org.shop.people; public class Customer { int voucher() { return 1; } }",
    RATES: "package org.shop.rates; public class Rates { static int added(int n) { return n; } }",
    f"{MAIN}/old/Customer.java": "package org.shop.old; class Customer { void voucher() {} }",
    f"{MAIN}/old/ArrayList.java": "package org.shop.old; class ArrayList { void sort() {} }",
}
STACK = """\
It throws

```
Exception in thread "main" java.lang.RuntimeException: no total
	at app//org.shop.Cart.<init>(Cart.java:237)
	at org.shop.Cart.lambda$run$0(Cart.java:271) ~[shop-1.2.jar:1.2]
	at org.shop.Cart$$Lambda$14/0x0000000800c02a00.apply(Unknown Source)
	at org.other.Basket.weight(Basket.java:1)
Caused by: java.lang.IllegalStateException: the cart is too full
	at java.base/java.util.ArrayList.sort(ArrayList.java:1)
	at org.shop.Cart$State$1.next(Cart.java:287)
	at org.shop.Cart.access$000(Cart.java:10)
	at org.shop.Cart$1.run(Cart.java:271)
	at shop@1.2/org.shop.Cart$Item.describe(Unknown Source)
	... 12 more
	Suppressed: java.io.IOException: not closed
		at org.shop.Cart.<clinit>(Cart.java:28)
		... 3 common frames omitted
```
"""


def within(path, symbols):
    return [symbol.removeprefix(f"{path}::") for symbol in symbols]


def test_definitions():
    parsed = JAVA.parse(SOURCE.encode())
    assert parsed.names[1:] == [
        *("Cart", "Cart.ORDER", "Cart.ORDER.compare", "Cart.label", "Cart.<clinit>", "Cart.Cart"),
        *("Cart.total", "Cart.customer", "Cart.later", "Cart.run"),
        *("Cart.Item", "Cart.Item.Item", "Cart.Item.describe"),
        *("Cart.State", "Cart.State.OPEN", "Cart.State.OPEN.next", "Cart.State.next"),
        *("Cart.Audited", "Cart.Audited.by", "Priced", "Priced.total", "Priced.isFree"),
    ]
    total = parsed.scopes[parsed.positions["Cart.total"]]
    assert total.spans == [[41, 44], [46, 52]]
    assert total.parameters == ["discount", "codes"]


def test_javadoc_belongs_to_its_method():
    with_it, without = (JAVA.parse(it.encode()) for it in (SOURCE, SOURCE.replace("surcharge", "")))
    differing = with_it.nodes["words"] != without.nodes["words"]
    assert differing.nonzero()[0].tolist() == [with_it.positions["Cart.total"]]


def test_a_table_on_one_line_is_not_taken_for_minified_code():
    assert JAVA.why_skipped(b'class A { String table = "%s"; }' % (b"amp=12;" * 1000)) is None


def test_skimming_finds_types_and_methods():
    assert {b"Cart", b"Priced", b"State", b"Item", b"total"} <= set(JAVA.skim(SOURCE.encode()))


def test_a_header_may_hold_annotations():
    lines = ['@Tags({"a"})', "@Override public int total(", "    int discount) {", "if (a) {"]
    assert JAVA.header_length(lines) == 3


def test_calls_follow_imports_types_and_inheritance(graph_of):
    graph = graph_of(FILES)
    assert graph.calls(f"{CART}::Cart.total") == [
        f"{BASKET}::Basket.weight",
        f"{CART}::Cart.customer",
        f"{CUSTOMER}::Customer.voucher",
        f"{RATES}::Rates.added",
    ]
    assert graph.calls(f"{CART}::Cart.Cart") == [
        f"{BASKET}::Basket.Basket",
        f"{CUSTOMER}::Customer",
    ]
    assert graph.callers(f"{BASKET}::Basket.Basket") == [f"{CART}::Cart.Cart"]
    assert graph.bases(f"{CART}::Cart") == [f"{BASKET}::Basket", f"{CART}::Priced"]
    assert within(CART, graph.calls(f"{CART}::Cart.later")) == ["Cart.Item.describe"]
    assert within(CART, graph.reads(f"{CART}::Cart.later")) == ["Cart.ORDER"]
    run = ["Cart.Item", "Cart.Item.Item", "Cart.label"]
    assert within(CART, graph.calls(f"{CART}::Cart.run")) == run
    overridden = graph.edges.overridden(graph.nodes[f"{CART}::Cart.State.OPEN.next"])
    assert overridden == graph.nodes[f"{CART}::Cart.State.next"]
    (limit,) = graph.edges.variables("LIMIT")
    readers = within(CART, graph.symbols(graph.edges.uses(limit).readers))
    assert readers == ["Cart.Cart", "Cart.Item.describe", "Cart.run", "Cart.total"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("void f(Object it) { ((Box) it).open(); }", ["Box.open"]),
        ("void f(Object it) { if (it instanceof Box box) box.open(); }", ["Box.open"]),
        ("void f() { for (Box box : boxes) box.open(); }", ["Box.open"]),
        ("void f() { try (var box = Box.make()) { box.open(); } }", ["Box.make", "Box.open"]),
        ("void f() { try {} catch (Box box) { box.open(); } }", ["Box.open"]),
        ("<T extends Box> void f(T box) { box.open(); }", ["Box.open"]),
        ("void f() { a.Box.make().open(); }", ["Box.make", "Box.open"]),
        ("void f() { new a.Box(); }", ["Box"]),
        ("void f() { new Box.Lid() {}; }", ["Box.Lid"]),
        ("void f(Box.@Nullable Lid lid) { lid.open(); }", ["Box.Lid.open"]),
        ("Box open; void f() { open.open(); }", ["Box.open"]),
        ("class I extends Box { void f() { super.open(); } }", ["Box.open"]),
        ("class I extends Thread implements Box.Lid { void f() { super.open(); } }", []),
        ("class M extends Box {} class I extends M implements Box.Lid { void f() { open(); } }",
         ["Box.open"]),
        ("class I extends Box { class J implements Lid { void f() { this.open(); } } }",
         ["Box.Lid.open"]),
        ("Box box; void f() { each(box -> box.open()); }", []),
        ("void f(Box it) {} void f(Thread it) { it.open(); }", []),
        ("<Box> void f(Box box) { box.open(); }", []),
    ],
)  # fmt: skip
def test_what_a_call_means(graph_of, code, expected):
    box = "class Box { static Box make() {} void open() {} interface Lid { void open(); } }"
    graph = graph_of({"Box.java": f"package a; {box}", "U.java": f"package a; class U {{{code}}}"})
    (caller,) = (symbol for symbol in graph.nodes if symbol.endswith(".f"))
    assert within("Box.java", graph.calls(caller)) == expected


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: text,
        lambda text: text.replace("\t", ""),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", "\n> "),
        lambda text: text.replace("\n", "\nE/AndroidRuntime( 1681): "),
        lambda text: text.replace("\n\t", " ").replace("\nCaused", " Caused"),
        lambda text: text.replace("\tat ", "\tat\n"),
        lambda text: text.replace("(Cart.java", " (Cart.java"),
        lambda text: text.replace("<init>", ""),
        lambda text: text.replace("org.shop", "o.s"),
        lambda text: text.replace("org.shop", "com.app.shaded.org.shop"),
    ],
)
def test_a_stack_with_its_root_cause_innermost(frames_in, pasted):
    assert [within(CART, stack) for stack in frames_in(FILES, pasted(STACK))] == [
        ["Cart.<clinit>"],
        ["Cart.run", "Cart.Cart", "Cart.Item.describe", "Cart.later", "Cart.State.OPEN.next"],
    ]


def test_the_root_cause_stands_in_for_a_title():
    issue = read_issue(STACK.removeprefix("It throws"))
    assert issue.title.endswith("IllegalStateException: the cart is too full")


def test_what_was_suppressed_has_causes_of_its_own():
    more = "\tCaused by: a.InnerError\n\t\tat a.B.inner(B.java:1)\n"
    more += "Caused by: a.RootError\n\tat a.B.root(B.java:2)\n"
    stacks = read_issue(STACK.removesuffix("```\n") + more).tracebacks
    assert [stack[-1].function for stack in stacks] == ["B.inner", "B.root"]


def test_a_thread_dump(frames_in):
    dump = """
        "main" #1 prio=5 os_prio=0 tid=0x01 nid=0x02 runnable
           java.lang.Thread.State: RUNNABLE
            at java.lang.Object.wait(Native Method)
            at org.shop.Cart.total(Cart.java:48)
            - locked <0x000000076ab62208> (a org.shop.Cart)
            at org.shop.Cart.run(Cart.java)
        """
    assert frames_in(FILES, dump) == [[f"{CART}::Cart.run", f"{CART}::Cart.total"]]


@pytest.mark.parametrize("place", [":48: error:", ":[48,7]"], ids=["javac", "Maven"])
def test_a_compilers_place(place):
    issue = read_issue(f"It does not build\n[ERROR] /work/{CART}{place} cannot find symbol")
    assert issue.paths == (PathMention(f"/work/{CART}", 48),)
    assert issue.errors[0].endswith("cannot find symbol")


@pytest.mark.parametrize(
    "line",
    [
        "    at Cart.total (cart.js:12:5)",
        "    at Cart.total (cart.js:12)",
        "   at Shop.Cart.Total(Int32 discount) in Cart.cs:line 12",
        "It fails at org.shop.Cart.total(Cart.java:48) on Mondays.",
    ],
)
def test_what_is_no_frame(line):
    found = Stacks()
    JAVA.stack_reader().read(["See Cart.java:1", line], found)
    assert found == Stacks()


def test_commands(graph_of):
    def junit(code):
        return f"package org.shop; import org.junit.*; {code}"

    graph = graph_of(
        {
            "pom.xml": "<project/>",
            "core/pom.xml": "<project/>",
            "core/src/test/java/A.java": junit(
                "class A { @Before void fill() {} class In { @Test void adds() {} } }"
            ),
            "src/test/java/B.java": "class B extends TestCase { public void testOld() {} }",
            "gradlew": "#!/bin/sh",
            "app/build.gradle.kts": "plugins { java }",
            "app/src/integrationTest/java/C.java": (
                "import org.testng.annotations.*;"
                "@Test class C { public void pays() {} void help() {} }"
            ),
            "src/main/java/E.java": junit("@TestTemplate @interface E {}"),
            "src/main/java/D.java": "class D { @TestOnly void testConnection() {} }",
        }
    )
    assert graph.commands() == {
        "core/src/test/java/A.java::A.In.adds": "mvn test '-Dtest=org.shop.A$In#adds' -pl core -am"
        " -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false",
        "src/test/java/B.java::B.testOld": "mvn test '-Dtest=B#testOld'",
        "app/src/integrationTest/java/C.java::C.pays": (
            "./gradlew -p app integrationTest --tests C.pays"
        ),
    }
    assert graph.snapshot.roles[graph.nodes["src/main/java/E.java::E"]] == Role.SOURCE
    old = graph.nodes["src/test/java/B.java::B.testOld"]
    assert graph.edges.of(old).is_collected(old)
    adds = graph.nodes["core/src/test/java/A.java::A.In.adds"]
    assert graph.symbols(graph.edges.of(adds).before(adds)) == ["core/src/test/java/A.java::A.fill"]


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/main/java/com/example/A.java", Role.SOURCE),
        ("src/org/x/samples/external/A.java", Role.SOURCE),
        ("src/main/java/io/x/tests/target/TTest.java", Role.SOURCE),
        ("tools/src/main/java/org/x/tools/A.java", Role.SOURCE),
        ("src/main/java/org/x/build/generated_ids/A.java", Role.SOURCE),
        ("core/src/test/java/com/example/A.java", Role.TEST),
        ("core/test/org/x/A.java", Role.TEST),
        ("src/test/shop/A.java", Role.TEST),
        ("javatests/com/x/A.java", Role.TEST),
        ("app/src/androidTest/java/A.java", Role.TEST),
        ("CartTest.java", Role.TEST),
        ("examples/src/main/java/org/x/A.java", Role.AUXILIARY),
        ("third_party/java/org/x/A.java", Role.VENDORED),
    ],
)
def test_a_package_says_nothing_of_a_role(path, role):
    assert language_of(path) is JAVA
    assert role_of(path) is role


def test_what_is_not_written_here_stays_out_of_the_way(graph_of):
    assert language_of("core/target/generated-sources/annotations/org/x/A.java") is None
    assert language_of("app/build/generated/source/proto/main/java/io/x/A.java") is None
    graph = graph_of(
        {
            "A.java": "// Generated by the protocol buffer compiler.  DO NOT EDIT!\nclass A {}",
            "B.java": 'package b;\n@javax.annotation.Generated("by gRPC")\nclass B {}',
        }
    )
    assert set(graph.snapshot.roles.tolist()) == {Role.VENDORED}
