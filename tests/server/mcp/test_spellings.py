"""`inspect_symbol` takes a name as its language writes it."""

import pytest

CART = "package shop.{};\n\npublic class Cart {{\n    int total(int n) {{ return n; }}\n}}\n"
FILES = {
    "java/shop/retail/Cart.java": CART.format("retail"),
    "java/shop/trade/Cart.java": CART.format("trade"),
    "src/io.rs": """
        pub struct Reader<T>(T);

        impl<T> Reader<T> {
            pub fn read(&self) {}
        }

        pub fn open() {}
    """,
    "stock/shelf.go": "package stock\n\ntype Shelf struct{}\n\nfunc (s *Shelf) Take() {}\n",
    "stock/new.go": "package stock\n\nfunc New() {}\n",
    "tax/new.go": "package tax\n\nfunc New() {}\n",
    "old/tax/new.go": "package tax\n\nfunc New() {}\n",
    "web/menu.js": "function Menu() {}\nMenu.prototype.fold = function () {};\n",
    "native/parse.cpp": "namespace deep {\nvoid Parser::run() {}\n}\n",
    "lib/till.rb": "module Shop\n  class Till\n    def open?\n    end\n  end\nend\n",
    "web/menu.html": "<ul></ul>\n",
}


@pytest.fixture(scope="module")
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture(scope="module")
def agent(serving, repo):
    with serving(repo.path) as agent:
        yield agent


@pytest.mark.parametrize(
    ("symbol", "meant"),
    [
        ("Reader::read", "src/io.rs::Reader.read"),
        ("crate::io::Reader<Vec<u8>>::read", "src/io.rs::Reader.read"),
        ("my_crate::Reader::read()", "src/io.rs::Reader.read"),
        ("io::open", "src/io.rs::open"),
        ("src/io.rs::Reader::read", "src/io.rs::Reader.read"),
        ("src/io.rs:4", "src/io.rs::Reader.read"),
        ("src/io.rs:4:12", "src/io.rs::Reader.read"),
        ("shop.trade.Cart#total", "java/shop/trade/Cart.java::Cart.total"),
        ("shop.retail.Cart.total(int)", "java/shop/retail/Cart.java::Cart.total"),
        ("shop.trade.Cart", "java/shop/trade/Cart.java::Cart"),
        ("java/shop/trade/Cart.java::Cart#total", "java/shop/trade/Cart.java::Cart.total"),
        ("(*Shelf).Take", "stock/shelf.go::Shelf.Take"),
        ("example.com/shop/stock.(*Shelf).Take", "stock/shelf.go::Shelf.Take"),
        ("stock.New", "stock/new.go::New"),
        ("old/tax.New", "old/tax/new.go::New"),
        ("Shop::Till#open?", "lib/till.rb::Shop.Till.open?"),
        ("Menu.prototype.fold", "web/menu.js::Menu.fold"),
        ("deep::Parser::run", "native/parse.cpp::Parser.run"),
    ],
)
@pytest.mark.parametrize("at", [None, "HEAD"])
def test_it_is_found(agent, symbol, meant, at):
    found = agent.call("inspect_symbol", symbol=symbol, at=at)

    assert f"{found['path']}::{found['name']}" == meant


def test_show_takes_them_too(grepo, repo):
    assert grepo.json("show", "Reader::read", cwd=repo.path)["name"] == "Reader.read"


@pytest.mark.parametrize(
    ("symbol", "cause"),
    [
        ("Cart#total", "2 definitions are named Cart.total"),
        ("tax.New", "choose one, like old/tax/new.go::New or tax/new.go::New"),
        ("Reader::raed", "did you mean src/io.rs::Reader.read"),
        ("Writer::read", "no function, class or variable 'Writer.read'"),
        ("web/menu.html::fold", "web/menu.html is not parsed"),
    ],
)
def test_no_other_is_taken_for_it(agent, symbol, cause):
    assert cause in agent.refusal("inspect_symbol", symbol=symbol)
