"""The scratch project that `tausik demo` works on."""

FILES = {
    "pytest.ini": "[pytest]\ntestpaths = tests\n",
    "shop/__init__.py": "",
    "shop/tax.py": """\
RATES = {"food": 5, "other": 20}


def tax(cents, kind):
    return cents * RATES[kind] // 100
""",
    "shop/shipping.py": """\
def shipping(cents):
    if cents >= 5000:
        return 0
    return 499


def delivery_days(express):
    return 1 if express else 4
""",
    "shop/cart.py": """\
from shop.shipping import shipping
from shop.tax import tax


class Cart:
    def __init__(self):
        self.items = []

    def add(self, cents, kind="other"):
        if cents < 0:
            raise ValueError("a price cannot be negative")
        self.items.append((cents, kind))

    def subtotal(self):
        return sum(cents for cents, _ in self.items)

    def total(self):
        taxes = sum(tax(cents, kind) for cents, kind in self.items)
        return self.subtotal() + taxes + shipping(self.subtotal())
""",
    "tests/test_tax.py": """\
import pytest

from shop.tax import tax


def test_food():
    assert tax(1000, "food") == 50


def test_other_goods():
    assert tax(1000, "other") == 200


def test_rounds_down():
    assert tax(19, "food") == 0


def test_unknown_kind():
    with pytest.raises(KeyError):
        tax(1000, "gold")
""",
    "tests/test_shipping.py": """\
from shop.shipping import delivery_days, shipping


def test_small_order_pays():
    assert shipping(4999) == 499


def test_free_from_fifty():
    assert shipping(5000) == 0


def test_express_takes_a_day():
    assert delivery_days(express=True) == 1


def test_standard_takes_four():
    assert delivery_days(express=False) == 4
""",
    "tests/test_cart.py": """\
import pytest

from shop.cart import Cart


def test_starts_empty():
    assert Cart().subtotal() == 0


def test_subtotal_adds_prices():
    cart = Cart()
    cart.add(300)
    cart.add(200, "food")
    assert cart.subtotal() == 500


def test_negative_price_is_refused():
    with pytest.raises(ValueError):
        Cart().add(-1)


def test_total_has_tax_and_shipping():
    cart = Cart()
    cart.add(1000)
    assert cart.total() == 1699
""",
}
