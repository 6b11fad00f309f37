from pathlib import Path

import pytest

from grepo_indexer.languages import Role, language_for, language_of, role_of

SAMPLES = Path(__file__).with_name("samples")


def names(source, path="a.js"):
    return language_for(path).parse(source.encode()).names[1:]


def test_definitions():
    parsed = language_for("a.js").parse((SAMPLES / "javascript.js").read_bytes())
    assert parsed.names[1:] == [
        *("Cart", "Cart.constructor", "Cart.size", "Cart.total", "Cart.#net", "Cart.onClear"),
        *("Summary", "Line", "formats.plain", "formats.euro.short", "Till", "Till.open"),
        "app.get('/cart_json')",
    ]
    total = parsed.scopes[parsed.positions["Cart.total"]]
    assert (total.spans, total.parameters) == ([[19, 25]], ["discount", "floor"])
    assert parsed.scopes[parsed.positions["Summary"]].spans == [[36, 40]]


def test_typescripts_definitions():
    parsed = language_for("a.ts").parse((SAMPLES / "typescript.ts").read_bytes())
    assert parsed.clean
    assert parsed.names[1:] == [
        *("Priced", "Priced.price", "Amount", "Unit", "parse", "Order", "Order.constructor"),
        *("Order.label", "Order.price", "Orders.load", "Orders.check", "default"),
    ]
    parse = parsed.scopes[parsed.positions["parse"]]
    assert (parse.spans, parse.parameters) == ([[14, 14], [15, 15], [16, 18]], ["text", "unit"])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("exports.read = function () {}; module.exports.peek = () => 1", ["read", "peek"]),
        ("module.exports = function read() { function inner() {} }", ["read"]),
        ("module.exports = function (kit) { function mode() {} }", ["module.exports", "mode"]),
        ("module.exports = { meta: {}, create() { return { Visit() {} } } }", ["create"]),
        ("var app = module.exports = { use() {} }", ["app.use"]),
        ("export default class { read() {} }", ["default", "default.read"]),
        ("export default (o, c) => { c.prototype.week = function () {} }", ["default", "c.week"]),
        ("A.prototype = { a() {} }; Object.assign(A.prototype, { b() {} })", ["A.a", "A.b"]),
        ("Object.defineProperty(A.prototype, 'size', { get() {} })", ["A.size.get"]),
        ("!function () { function read() {} }.call(this)", ["read"]),
        ("(function (r, f) { r.kit = f() })(this, function () { function read() {} })", ["read"]),
        ("define(['a'], function (a) { return { read() {} } })", ["read"]),
        ("var Kit = (() => { function a() {}; return { b() {} } })()", ["a", "Kit.b"]),
        ("$(function () { function show() {}; items.each(() => {}) })", ["$()", "show"]),
        ("const trim = native || function () {}, other = 1", ["trim"]),
        ("const Box = styled.div`color: ${(props) => props.color}`", ["Box"]),
        ("const Sized = (Base) => class Box extends Base { a() {} }", ["Sized", "Box", "Box.a"]),
        (
            "function add(p) { p.a = () => 1; p.b = () => 2; p.c = () => 3 }",
            ["add", "p.a", "p.b", "p.c"],
        ),
        ("class A { *[Symbol.iterator]() {} 'a.b'() {} }", ["A", "A.iterator", "A.a_b"]),
        ("load().then(() => {}).catch(() => {})", ["then()", "catch()"]),
    ],
)
def test_what_a_function_is_called(source, expected):
    assert names(source) == expected


def test_flow():
    source = b"""// @flow
        import type {Item} from './item';
        type Props = {|
          +size: ?number,
        |};
        export function first<T: Item>(items: ?Array<*>): ?T { return <Row />; }
        class List extends Base<Props> { top: ?Item = null; read(at: number): void {} }
        """
    parsed = language_for("a.js").parse(source)
    assert parsed.clean
    assert parsed.names[1:] == ["Props", "first", "List", "List.read"]


def test_components_are_read_by_their_scripts():
    vue = (SAMPLES / "components.vue").read_text()
    assert names(vue, "A.vue") == ["data", "computed.label", "methods.describe", "methods.save"]
    language = language_for("A.svelte")
    parsed = language.parse(
        b"<script module>export function load() {}</script>\n<h1>{title}</h1>\n"
        b'<script generics="T extends Item<string>" lang="ts">\n'
        b"const add = (by: number): void => {};\n</script>"
    )
    assert parsed.clean
    assert parsed.scopes[parsed.positions["add"]].spans == [[4, 4]]
    assert parsed.names[1:] == ["load", "add"]
    assert language.name_of(parsed) == "typescript"
    assert language.name_of(language.parse(vue.encode())) == "javascript"


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("[() => 1,", "]"), ("(function(){", "})()"), ("f({a:", "})"), ("a=", ""), ("", ".b(c=>1)")],
)
def test_deep_nesting_keeps_the_rest(opening, closing):
    source = f"x = {opening * 1500} y {closing * 1500};\nfunction last() {{}}"
    assert names(source)[-1] == "last"


@pytest.mark.parametrize(
    ("path", "role"),
    [
        *[(it, Role.SOURCE) for it in ("lib/io.js", "build/pack.js", "src/app.config.ts")],
        *[(it, Role.SOURCE) for it in ("rules/no-only-test.js", "src/bootstrap.js", "jquery.js")],
        *[(it, Role.TEST) for it in ("src/io.test.ts", "src/io_test.ts", "src/__tests__/io.jsx")],
        *[(it, Role.TEST) for it in ("packages/a/test/io.js", "a/fixtures/b.js", "test.js")],
        *[(it, Role.AUXILIARY) for it in ("src/io.d.ts", "vite.config.ts", "src/A.stories.tsx")],
        *[(it, Role.VENDORED) for it in ("app/js/jquery.js", "app/static/bootstrap.js")],
        ("theme/underscore-1.13.1.js", Role.VENDORED),
    ],
)
def test_roles(path, role):
    assert role_of(path) is role


def test_what_is_not_written_here_stays_out_of_the_way(graph_of):
    for path in ("node_modules/a/index.js", "packages/a/dist/io.js", "static/kit.min.js"):
        assert language_of(path) is None
    graph = graph_of(
        {
            "copy.js": "/*! Kit v2.4.0 | MIT */\nfunction run() {}\n",
            "lib/built.js": "function run() {}\n//# sourceMappingURL=built.js.map\n",
            "lib/own.js": "/*!\n * kit\n * Copyright 2024\n */\nfunction run() {}\n",
        }
    )
    roles = {it: graph.snapshot.roles[node] for it, node in graph.nodes.items() if "::" in it}
    assert [it for it, role in roles.items() if role == Role.SOURCE] == ["lib/own.js::run"]
