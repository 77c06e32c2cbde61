"""The project that the agents work on, and the tasks that they are given."""

from textwrap import dedent
from typing import NamedTuple


def suite(imports, left, right):
    return (
        f"import unittest\n\n{imports}\n\n\nclass Test(unittest.TestCase):\n"
        f"    def test_it(self):\n        self.assertEqual({left}, {right!r})\n"
    )


FILES = {
    "shop/__init__.py": "",
    "shop/prices.py": dedent("""\
        CENTS = {"tea": 449, "mug": 1250}


        def price(item):
            return CENTS[item]
        """),
    "shop/cart.py": dedent("""\
        from shop.prices import price


        def total(cart):
            return sum(price(item) * count for item, count in cart.items())
        """),
    "tests/__init__.py": "",
    "tests/test_cart.py": suite("from shop.cart import total", 'total({"tea": 2, "mug": 1})', 2148),
}


class Task(NamedTuple):
    title: str
    path: str
    code: str  # added at the end of the file, where two agents' edits would conflict
    test: tuple[str, object] | None = None  # a call, and what it should give
    after: tuple[str, ...] = ()


TASKS = {
    "money": Task(
        "Write amounts as money",
        "shop/money.py",
        'def money(cents):\n    return f"${cents / 100:.2f}"\n',
        ("money(449)", "$4.49"),
    ),
    "discount": Task(
        "Give a discount",
        "shop/cart.py",
        "def discount(cart):\n    return total(cart) // 10\n",
        ('discount({"mug": 2})', 250),
    ),
    "count": Task(
        "Count the items in a cart",
        "shop/cart.py",
        "def count(cart):\n    return sum(cart.values())\n",
        ('count({"tea": 2, "mug": 1})', 3),
    ),
    "tax": Task(
        "Add sales tax",
        "shop/tax.py",
        "def tax(cents):\n    return cents // 5\n",
        ("tax(1000)", 200),
    ),
    "rounding": Task(
        "Round prices down",
        "shop/prices.py",
        "CENTS = {item: cents // 100 * 100 for item, cents in CENTS.items()}\n",
    ),
    "saving": Task(
        "Say what was saved",
        "shop/saving.py",
        "from shop.cart import discount\nfrom shop.money import money\n\n\n"
        'def saving(cart):\n    return f"You saved {money(discount(cart))}"\n',
        ('saving({"mug": 2})', "You saved $2.50"),
        after=("money", "discount"),
    ),
    "shipping": Task(
        "Charge for shipping",
        "shop/shipping.py",
        "from shop.cart import count\n\n\ndef shipping(cart):\n    return 100 * count(cart)\n",
        ('shipping({"tea": 3})', 300),
        after=("count",),
    ),
    "checkout": Task(
        "Put the checkout together",
        "shop/checkout.py",
        "from shop.cart import total\nfrom shop.shipping import shipping\n"
        "from shop.tax import tax\n\n\n"
        "def checkout(cart):\n    return total(cart) + tax(total(cart)) + shipping(cart)\n",
        ('checkout({"mug": 2})', 3200),
        after=("tax", "shipping"),
    ),
    "advert": Task(
        "Advertise the round prices", "shop/advert.py", 'TEXT = "No cents!"\n', after=("rounding",)
    ),
}
SHARING_A_FILE, INTERRUPTED, BREAKING = ("discount", "count"), "tax", "rounding"


def additions(name):
    """What the task adds to the end of each file."""
    task = TASKS[name]
    added = {task.path: task.code}
    if task.test:
        module = task.path.removesuffix(".py").replace("/", ".")
        added[f"tests/test_{name}.py"] = suite(f"from {module} import {name}", *task.test)
    return added
