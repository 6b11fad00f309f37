from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request

SHOP = {
    "src/shop/__init__.py": "from shop.cart import Cart as Basket\n",
    "src/shop/base.py": """
        from shop.money import settle


        class Container:
            def __init__(self):
                self.items = []

            def total(self):
                return settle(self.items)
        """,
    "src/shop/cart.py": """
        from shop.base import Container


        class Cart(Container):
            def add(self, item, quantity):
                \"\"\"Put an item into the cart.\"\"\"
                if quantity < 1:
                    raise ValueError(f"cannot order {quantity} copies of a single product")
                self.items.append((item, quantity))

            def apply_coupon(self, code):
                self.checked = False
                self.discount = lookup_discount(code).percentage
                return self
        """,
    "src/shop/money.py": """
        def settle(rows):
            return _nearest(sum(row[1] for row in rows))


        def _nearest(value):
            return int(value + 0.5)


        def convert(amount, rate):
            def scaled(value):
                return value / rate

            return scaled(amount)
        """,
    "src/shop/shipping/labels.py": """
        class Label:
            def total(self):
                return 0

            def render(self, address):
                return address.street.upper()
        """,
    "examples/demo.py": "def main():\n    print('cart')\n",
    "tests/test_cart.py": "def test_apply_coupon():\n    assert Cart().apply_coupon('x')\n",
}


@pytest.fixture(scope="session")
def shop(make_repo):
    return make_repo(SHOP)


@pytest.fixture(scope="session")
def pipeline(shop):
    with closing(Index(shop.path)) as index:
        yield Pipeline(index)


@pytest.fixture(scope="session")
def ask():
    """`ask(repo, issue, **options)` gives the whole answer."""

    def localize(repo, issue, **options):
        with closing(Index(repo.path)) as index:
            return Pipeline(index).localize(Request(issue, **options))

    return localize


@pytest.fixture
def results(pipeline):
    """The results for an issue, by name, best first."""

    def localize(issue, **options):
        found = pipeline.localize(Request(issue, top=50, **options)).results
        return {result.name: result for result in found}

    return localize
