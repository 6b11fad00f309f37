"""`grepo show`."""

import time
from textwrap import dedent

import pytest


def names(places):
    return [place["name"] for place in places]


def commits(repo):
    log = repo.git("log", "--format=%H %ct").splitlines()
    return [(id, time.strftime("%Y-%m-%d", time.gmtime(int(at)))) for id, at in map(str.split, log)]


def test_a_method(grepo, shop):
    shop.commit(
        {
            "shop/cart.py": (shop.path / "shop/cart.py")
            .read_text()
            .replace("self.size", "self.size + 1")
        },
        "Wrap gifts",
    )
    (new, new_date), (old, old_date) = commits(shop)
    text = grepo.text("show", "shop/cart.py::GiftCart.total", cwd=shop.path)
    assert text == dedent(f"""\
        shop/cart.py:17  GiftCart.total  function, lines 17-18

          17      def total(self):
          18          return super().total() + self.size + 1

        Member of
          shop/cart.py:16  GiftCart

        Overrides
          shop/cart.py:12  Cart.total

        Callees
          shop/cart.py:12  Cart.total

        Reads
          shop/cart.py:8  Cart.size

        Commits
          {new[:12]}  {new_date}  Wrap gifts
          {old[:12]}  {old_date}  Change  (added)
    """)


def test_a_class(grepo, shop):
    assert grepo.text("show", "shop/cart.py::Cart", cwd=shop.path).startswith(
        dedent("""\
        shop/cart.py:4  Cart  class, lines 4-13

          class Cart

        Members
          shop/cart.py:5  Cart.__init__
          shop/cart.py:8  Cart.size
          shop/cart.py:12  Cart.total

        Subclasses
          shop/cart.py:16  GiftCart
    """)
    )


def test_json(grepo, shop):
    def place(*values):
        return dict(zip(("path", "name", "kind", "start_line", "end_line"), values, strict=True))

    source = "def unit_price(cost, count):\n    cost = float(cost)\n    return cost / count"
    [(commit, date)] = commits(shop)
    found = grepo.json("show", "shop/prices.py::unit_price", cwd=shop.path)
    assert found == {
        "commit": commit,
        **place("shop/prices.py", "unit_price", "function", 1, 3),
        "signature": "def unit_price(cost, count)",
        "definitions": [{"start_line": 1, "end_line": 3, "source": source}],
        "container": place("shop/prices.py", "", "module", 1, 7),
        "members": [],
        "bases": [],
        "subclasses": [],
        "overrides": [],
        "overridden_by": [],
        "callers": [
            place("shop/cart.py", "Cart.total", "function", 12, 13),
            place("tests/test_prices.py", "test_unit_price", "function", 4, 5),
        ],
        "callees": [],
        "readers": [],
        "reads": [],
        "co_changed": [],  # The first commit relates nothing.
        "tests": [place("tests/test_prices.py", "test_unit_price", "function", 4, 5)],
        "possible_callers": [],
        "possible_readers": [],
        "writers": [],
        "commits": [
            {
                "id": commit,
                "date": date,
                "subject": "Change",
                "change": "added",
                "moved_from": None,
                "until": None,
                "merged": [],
            }
        ],
        "uncommitted": None,
        "notes": [],
    }


def test_bases_readers_and_distant_overrides(grepo, make_shop):
    shop = make_shop(
        {
            "shop/sale.py": """
                from shop.cart import Cart

                class Sale(Cart):
                    pass

                class FlashSale(Sale):
                    def total(self):
                        return 0

                class Unrelated:
                    def total(self):
                        return 1
            """
        }
    )

    def show(symbol):
        return grepo.json("show", symbol, cwd=shop.path)

    assert names(show("Cart.total")["overridden_by"]) == ["GiftCart.total", "FlashSale.total"]
    assert names(show("Cart.size")["readers"]) == ["GiftCart.total"]
    assert names(show("FlashSale")["bases"]) == ["Sale"]


def test_an_attribute(grepo, shop):
    shop.write({"peek.py": "def peek(cart):\n    return cart.lines"})
    assert grepo.text("show", "shop/cart.py::Cart.lines", cwd=shop.path) == dedent("""\
        shop/cart.py:6  Cart.lines  attribute, lines 6-6

          6          self.lines = lines

        Member of
          shop/cart.py:4  Cart

        Readers
          shop/cart.py:8  Cart.size
          shop/cart.py:12  Cart.total

        Possible readers (receiver of unknown type)
          peek.py:1  peek

        Assigned by
          shop/cart.py:5  Cart.__init__
    """)


def test_a_constant_and_a_property_that_is_a_receiver(grepo, make_repo):
    source = """
        LIMIT = 3
        class Box:
            LIMIT = 4
            @property
            def label(self):
                return "x" * LIMIT
            def shout(self):
                return self.label.upper()
    """
    repo = make_repo({"box.py": source})

    limit = grepo.json("show", "box.py::LIMIT", cwd=repo.path)

    assert (limit["kind"], limit["definitions"][0]["source"]) == ("variable", "LIMIT = 3")
    assert names(limit["readers"]) == ["Box.label"]
    assert names(grepo.json("show", "label", cwd=repo.path)["readers"]) == ["Box.shout"]


def test_callers_that_only_jedi_finds(grepo, make_repo):
    repo = make_repo({"a.py": "class A:\n    def go(self): ...\ndef run():\n    [A()][0].go()"})

    before = grepo.json("show", "A.go", cwd=repo.path)
    grepo.text("index", "--precise", cwd=repo.path)
    after = grepo.json("show", "A.go", cwd=repo.path)

    assert (names(before["callers"]), names(before["possible_callers"])) == ([], ["run"])
    assert (names(after["callers"]), names(after["possible_callers"])) == (["run"], [])


def test_every_definition_and_a_long_signature(grepo, make_repo):
    source = """
        class Box:
            @overload
            def get(self): ...
            @cache(key={1: 2})
            async def get(
                self, key: str = "):", default=lambda: {1: 2}
            ) -> dict[str, int]:  # note: slow
                return {}
    """
    repo = make_repo({"box.py": source})

    found = grepo.json("show", "box.py::Box.get", cwd=repo.path)

    assert [(d["start_line"], d["end_line"]) for d in found["definitions"]] == [(2, 3), (4, 8)]
    assert found["signature"] == (
        'async def get(\n    self, key: str = "):", default=lambda: {1: 2}\n) -> dict[str, int]'
    )


@pytest.mark.parametrize(
    ("folder", "typed", "name"),
    [
        ("shop/mail", "../cart.py::Cart.size", "Cart.size"),
        ("shop/mail", "shop/cart.py::Cart::size", "Cart.size"),
        ("", "./shop/cart.py::size", "Cart.size"),
        ("shop", "cart.py:10", "Cart.size"),
        ("", "shop/cart.py", ""),
    ],
)
def test_ways_to_name_a_symbol(grepo, shop, folder, typed, name):
    found = grepo.json("show", typed, cwd=shop.path / folder)

    assert (found["path"], found["name"]) == ("shop/cart.py", name)


def test_at_reads_the_source_of_that_commit(grepo, shop):
    shop.write({"shop/prices.py": "def unit_price(cost):\n    return cost\n"})

    then = grepo.json("show", "unit_price", "--at", "HEAD", cwd=shop.path)
    now = grepo.json("show", "unit_price", cwd=shop.path)

    assert then["signature"] == "def unit_price(cost, count)"
    assert now["signature"] == "def unit_price(cost)"


def test_a_long_list_is_cut_in_the_text_only(grepo, make_repo):
    callers = "".join(f"def caller{n}():\n    hub()\n" for n in range(25))
    repo = make_repo({"hub.py": f"def hub():\n    pass\n{callers}"})

    assert "caller19\n  and 5 more: --json lists all\n" in grepo.text("show", "hub", cwd=repo.path)
    assert len(grepo.json("show", "hub", cwd=repo.path)["callers"]) == 25


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        (
            "shop/prices.py::unit_prise",
            "no function, class or variable 'unit_prise' in shop/prices.py: "
            "did you mean shop/prices.py::unit_price?",
        ),
        (
            "shop/cart.py::unit_price",
            "no function, class or variable 'unit_price' in shop/cart.py: "
            "did you mean shop/prices.py::unit_price?",
        ),
        (
            "price.py::unit_price",
            "no source file 'price.py' in this repository: "
            "did you mean shop/prices.py::unit_price?",
        ),
        ("send.py", "no source file 'send.py' in this repository: did you mean shop/mail/send.py?"),
        (
            "total",
            "2 definitions are named total: "
            "choose one, like shop/cart.py::Cart.total or shop/cart.py::GiftCart.total",
        ),
        (
            "shop/prices.py::lines",
            "no function, class or variable 'lines' in shop/prices.py: "
            "did you mean shop/cart.py::Cart.lines?",
        ),
        ("zzz", "no function, class or variable 'zzz' in this repository: name one as PATH::NAME"),
        ("shop/prices.py:99", "shop/prices.py has no line 99: choose one from 1 to 7"),
    ],
)
def test_a_miss_suggests_what_was_meant(grepo, shop, typed, line):
    assert grepo.refusal("show", typed, cwd=shop.path) == f"grepo: {line}"
