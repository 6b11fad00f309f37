import pytest

CART = "class Cart {\n  Cart() { open(); }\n  int total() { return 1; }\n}\n"


@pytest.mark.parametrize(
    ("written", "reason"),
    [("Cart", "Cart leads here"), ("Cart::Cart", "named as Cart.Cart")],
)
def test_a_classs_name_is_not_its_constructors(make_repo, ask, written, reason):
    found = ask(make_repo({"src/Shop.java": CART}), f"`{written}` is wrong")
    (made,) = (result for result in found.results if result.name == "Cart.Cart")
    assert [it.text for it in made.reasons if it.kind == "mention"] == [reason]
