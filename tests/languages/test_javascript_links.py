import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).with_name("samples")
FILES = {
    "cart.js": (SAMPLES / "javascript.js").read_text(),
    "rates/index.ts": "export * from './tax.js'; export { default } from './basket';",
    "rates/tax.ts": "function add() {}\nexport { add as added }; function added() {}",
    "rates/basket.ts": "export default class Basket { constructor() {} weight() {} }",
    "people.js": """
        function Customer() { this.voucher(); }
        Customer.prototype.voucher = function () {};
        module.exports = { Customer, greet: require('./greet') };
        """,
    "greet.js": "module.exports = function () {};",
    "member.js": """
        const { Customer: Base, greet } = require('./people');
        import { Line } from 'charts';
        function Member() { Base.call(this); greet(); this.voucher(); Line(); formats(); }
        inherits(Member, Base);
        """,
}


def test_calls_follow_imports_barrels_fields_and_elements(graph_of):
    graph = graph_of(FILES)
    assert graph.calls("cart.js::Cart.total") == ["cart.js::Cart.#net", "rates/tax.ts::add"]
    assert graph.calls("cart.js::Cart.#net") == [
        "people.js::Customer.voucher",
        "rates/basket.ts::Basket.weight",
    ]
    assert graph.calls("cart.js::Cart.constructor") == [
        "people.js::Customer",
        "rates/basket.ts::Basket.constructor",
    ]
    assert graph.callers("cart.js::Line") == ["cart.js::Summary"]
    assert graph.callers("cart.js::Cart.#net") == ["cart.js::Cart.total"]
    assert graph.calls("cart.js::Till.open") == ["cart.js::formats.plain"]
    (limit,) = graph.edges.variables("LIMIT")
    assert graph.symbols(graph.edges.uses(limit).readers) == ["cart.js::Cart.total"]


def test_commonjs_and_prototypes(graph_of):
    graph = graph_of(FILES)
    assert graph.bases("member.js::Member") == ["people.js::Customer"]
    assert graph.calls("member.js::Member") == [
        "greet.js::module.exports",
        "people.js::Customer",
        "people.js::Customer.voucher",
    ]


def test_a_key_is_no_read(graph_of):
    source = "function a() {} function b() {} function use() { return { a: <p a={1} />, ...b }; }"
    assert graph_of({"a.js": source}).reads("a.js::use") == ["a.js::b"]


def test_only_plain_scripts_share_their_names(graph_of):
    graph = graph_of(
        {
            "a.js": "function show() {}\nShop.total = function () {};",
            "b.js": "export function hide() {}",
            "c.js": "function run() { show(); hide(); Shop.total(); }",
            "d.js": "define(['./b'], function (b) { function load() { b.hide(); } });",
        }
    )
    assert graph.calls("c.js::run") == ["a.js::Shop.total", "a.js::show"]
    assert graph.calls("d.js::load") == ["b.js::hide"]


def test_workspaces_aliases_and_declared_types(graph_of):
    graph = graph_of(
        {
            "tsconfig.base.json": """{ // Shared.
                "compilerOptions": {"paths": {"#ui/*": ["ui/*"], /* last */}},
            }""",
            "app/tsconfig.json": '{"extends": "../tsconfig.base"}',
            "app/package.json": "[",
            "app/order.ts": (SAMPLES / "typescript.ts").read_text(),
            "app/page.tsx": "import Card from '#ui/Card'; export const Page = () => <Card />;",
            "ui/Card.tsx": "const Card = () => <p />; export default connect(state)(Card);",
            "other/Card.tsx": "export default function Card() {}",
            "rates/package.json": '{"name": "@shop/rates", "exports": {".": "./dist/main.js"}}',
            "rates/src/main.ts": "export class Rates { added() {} }",
        }
    )
    assert graph.calls("app/page.tsx::Page") == ["ui/Card.tsx::Card"]
    assert graph.calls("app/order.ts::Order.price") == [
        "app/order.ts::parse",
        "rates/src/main.ts::Rates.added",
    ]
    assert graph.calls("app/order.ts::Orders.load") == ["app/order.ts::Orders.check"]
    assert graph.calls("app/order.ts::default") == [
        "app/order.ts::Order.price",
        "app/order.ts::Orders.load",
    ]
    assert graph.bases("app/order.ts::Order") == ["app/order.ts::Priced"]


def test_a_components_methods(graph_of):
    vue = (SAMPLES / "components.vue").read_text()
    graph = graph_of({"A.vue": vue, "store.js": "export const store = () => {};"})
    assert graph.calls("A.vue::computed.label") == ["A.vue::methods.describe"]
    assert graph.calls("A.vue::methods.save") == ["store.js::store"]
    assert graph.reads("A.vue::methods.save") == ["A.vue::computed.label"]


def test_imports_in_a_circle_end(graph_of):
    graph = graph_of(
        {
            "a.js": "export * from './b'; export { x, default } from './b';",
            "b.js": "export * from './a'; export { x, default } from './a';",
            "c.js": "import z, { x, y } from './a'; function run() { x(); y(); z(); z.y(); }",
        }
    )
    assert graph.calls("c.js::run") == []


SUITE = """
    import { Cart } from '../cart';
    describe('Cart', () => {
      let cart;
      function fill() {}
      beforeEach(() => { cart = new Cart(); });
      sizes.forEach((size) => {
        it(`holds ${size} (v1.2), doesn't it`, () => { fill(); cart.total(); });
      });
    });
    """
TEST = "web/test/cart.js::Cart.holds ${size} (v1_2), doesn't it"
TITLE = r"""holds .* \(v1.2\), doesn'"'"'t it$'"""


def test_a_test_has_its_suites_helpers_and_setup(graph_of):
    graph = graph_of({"web/test/cart.js": SUITE, "web/cart.js": FILES["cart.js"]})
    assert graph.calls(TEST) == ["web/cart.js::Cart.total", "web/test/cart.js::Cart.fill"]
    test = graph.nodes[TEST]
    assert graph.symbols(graph.edges.of(test).before(test)) == [
        "web/test/cart.js::Cart.beforeEach()"
    ]
    assert graph.commands() == {TEST: ""}


@pytest.mark.parametrize(
    ("package", "expected"),
    [
        (
            {"devDependencies": {"jest": "1"}},
            f"npx jest --runTestsByPath test/cart.js -t 'Cart {TITLE}",
        ),
        ({"devDependencies": {"vitest": "1"}}, f"npx vitest run test/cart.js -t 'Cart.+{TITLE}"),
        (
            {"scripts": {"test": "c8 mocha"}, "devDependencies": {"jest": "1"}},
            f"npx mocha test/cart.js --grep 'Cart {TITLE}",
        ),
        (
            {"scripts": {"test": "node --test"}},
            f"node --test '--test-name-pattern=^{TITLE} test/cart.js",
        ),
    ],
)
def test_commands(graph_of, package, expected):
    graph = graph_of({"web/package.json": json.dumps(package), "web/test/cart.js": SUITE})
    assert graph.commands() == {TEST: f"cd ./web && {expected}"}
