import time
from typing import NamedTuple

import pytest

from edge.client.changes.edits import intent_of, report_of
from edge.client.hook.contract import FileChange, Replacement


class Pair(NamedTuple):
    """The caller uses what holds 111 in the library, and not what holds 222."""

    path: str
    library: str
    caller_path: str
    caller: str
    symbol: str


# NAME is the function that is called. With a common name, `symbol` is the qualified form.
PAIRS = {
    "python import": Pair(
        "shop/cart.py", "def NAME(x):\n    return 111\n\ndef spare():\n    return 222\n",
        "pay.py", "from shop.cart import NAME as f\n\ndef pay():\n    return f(333)\n", "cart.",
    ),
    "python module": Pair(
        "cart/__init__.py", "@cache\nasync def NAME(x):\n    return 111\n\nSPARE = 222\n",
        "pay.py", "import shop.cart as c\n\ndef pay():\n    return c.NAME(333)\n", "cart.",
    ),
    "python star": Pair(
        "cart.py", "def NAME(x):\n    def inner(): return 111\n\ndef spare():\n    return 222\n",
        "pay.py", "from .cart import *\n\nNAME(333)\n", "cart.",
    ),
    "python method": Pair(
        "cart.py", "class Cart:\n  def NAME(s):\n    return 111\n  def spare(s):\n    return 222\n",
        "pay.py", "from cart import Cart\n\ndef pay(c: Cart):\n    return c.NAME(333)\n", "Cart.",
    ),
    "javascript import": Pair(
        "cart.js", "export const NAME = () => 111;\nexport function spare() { return 222 }\n",
        "pay.js", "import { NAME as f } from './cart.js';\nf(333);\n", "cart.",
    ),
    "javascript require": Pair(
        "cart.cjs", "exports.NAME = function () { return 111 };\nexports.spare = () => 222;\n",
        "pay.cjs", "const c = require('./cart');\nc.NAME(333);\n", "cart.",
    ),
    "javascript exported object": Pair(
        "cart.js", "module.exports = {\n  NAME() { return 111 },\n  spare: () => 222,\n};\n",
        "pay.js", "const { NAME } = require('./cart');\nNAME(333);\n", "cart.",
    ),
    "jsx": Pair(
        "cart.jsx", "function f() { return <b>111</b> }\nconst g = 222;\nexport { f as NAME };\n",
        "pay.jsx", "import * as c from './cart';\nconst P = () => <c.NAME n={333} />;\n", "cart.",
    ),
    "typescript method": Pair(
        "cart.ts",
        "export class Cart<T> {\n  NAME(x: T): number { return 111 }\n  spare = () => 222;\n}\n",
        "pay.ts", "import { Cart } from './cart';\nconst c = new Cart<number>();\nc.NAME(333);\n",
        "Cart.",
    ),
    "tsx": Pair(
        "cart/index.tsx",
        "export function NAME(p: P) { return <b>111</b> }\nexport const spare = <i>222</i>;\n",
        "pay.tsx", "import { NAME } from '../cart';\nconst P = (): E => <p>{NAME(333)}</p>;\n",
        "cart.",
    ),
    "go same package": Pair(
        "cart/a.go", "package cart\nfunc NAME() int { return 111 }\nfunc spare() { f(222) }\n",
        "cart/b.go", "package cart\nfunc pay() { NAME(333) }\n", "cart.",
    ),
    "go import": Pair(
        "cart/a.go", "package cart\nfunc NAME() int { return 111 }\nconst Spare = 222\n",
        "pay/b.go", 'package pay\nimport c "shop/cart/v2"\nfunc pay() { c.NAME(333) }\n', "cart.",
    ),
    "go method": Pair(
        "cart/a.go",
        "package cart\nfunc (c *Cart[T]) NAME() { f(111) }\nfunc (c Cart) Spare() { f(222) }\n",
        "pay/b.go", "package pay\nfunc pay(b *cart.Cart) { b.NAME(333) }\n", "Cart.",
    ),
    "rust use": Pair(
        "src/cart/mod.rs", "#[inline]\npub fn NAME() -> u8 { 111 }\npub fn spare() { f(222) }\n",
        "src/pay.rs", "use crate::{cart::{self, NAME}, tax};\nfn pay() { NAME(333); }\n", "cart.",
    ),
    "rust path": Pair(
        "src/cart.rs", "pub fn NAME() -> u8 { 111 }\npub const SPARE: u8 = 222;\n",
        "src/pay.rs", "fn pay() { crate::cart::NAME(333); }\n", "cart.",
    ),
    "rust method": Pair(
        "src/cart.rs",
        "impl<T> Cart<T> {\n  pub fn NAME(&self) { f(111) }\n  pub fn spare() { f(222) }\n}\n",
        "src/pay.rs", "use crate::cart::Cart;\nfn pay(c: &mut Cart) { c.NAME(333); }\n", "Cart.",
    ),
    "java same package": Pair(
        "Cart.java", "class Cart {\n  int NAME() { return 111; }\n  int spare() { return 222; }\n}",
        "Pay.java", "class Pay {\n  void pay(Cart c) { c.NAME(333); }\n}\n", "Cart.",
    ),
    "java static import": Pair(
        "Cart.java", "class Cart {\n  static void NAME() { f(111); }\n  void spare() { f(222); }}",
        "Pay.java", "import static shop.Cart.NAME;\nclass Pay { void pay() { NAME(333); } }\n",
        "Cart.",
    ),
    "c header": Pair(
        "cart.c", "char *NAME(int x) { return f(111); }\nint spare(void) { return 222; }\n",
        "pay.c", '#include "cart.h"\nvoid pay(void) { NAME(333); }\n', "cart.",
    ),
    "c prototype": Pair(
        "cart.h", "#ifndef H\n#define H\nint NAME(int x[111]);\nint spare(int x[222]);\n#endif\n",
        "pay.c", '#include "shop/cart.h"\nvoid pay(void) { NAME(333); }\n', "cart.",
    ),
    "c++ method": Pair(
        "cart.cpp",
        "namespace shop {\nint& Cart::NAME() { return f(111); }\nvoid Cart::spare() { f(222); }\n}",
        "pay.cc", '#include "cart.h"\nvoid pay(const shop::Cart* c) { c->NAME(333); }\n', "Cart.",
    ),
    "c++ template": Pair(
        "cart.hpp",
        "class Cart {\n public:\n  template <class T> static T NAME() { return 111; }\n"
        "  int spare() { return 222; }\n};\n",
        "pay.cc", "void pay() { shop::Cart::NAME<int>(333); }\n", "Cart.",
    ),
    "c# same namespace": Pair(
        "Cart.cs",
        "namespace Shop;\nclass Cart {\n  public int NAME() => 111;\n  public int Spare => 222;\n}",
        "Pay.cs", "namespace Shop {\nclass P { void Go() { var c = new Cart(); c.NAME(333); } } }",
        "Cart.",
    ),
}  # fmt: skip
SAVED = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "broken below": lambda text: text + "\n) = = ( {\n",
}
each_pair = pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)


def edit(path, before, after):
    return FileChange(path, replacements=(Replacement(before, after),))


def reported(path, text, before, after):
    assert before in text
    return report_of(edit(path, before, after), text.replace(before, after, 1), text).symbols


def imports(path, text):
    return intent_of(FileChange(path), text).imports


@each_pair
@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("name", ["ComputeTax", "get"])
def test_changing_a_function_warns_its_caller_and_changing_another_does_not(pair, name, saved):
    library, caller = (saved(text.replace("NAME", name)) for text in (pair.library, pair.caller))
    asked = set(intent_of(edit(pair.caller_path, "333", "334"), caller).imports)

    changed = reported(pair.path, library, "111", "112")
    assert changed == [pair.symbol + name if name == "get" else name]
    assert asked >= set(changed)

    unrelated = reported(pair.path, library, "222", "223")
    assert len(unrelated) == 1
    assert asked.isdisjoint(unrelated)


@each_pair
def test_a_common_name_in_another_module_or_type_does_not_match(pair):
    def elsewhere(text):
        return text.replace("NAME", "get").replace("cart", "stock").replace("Cart", "Stock")

    changed = reported(elsewhere(pair.path), elsewhere(pair.library), "111", "112")
    assert changed
    assert not set(changed) & set(imports(pair.caller_path, pair.caller.replace("NAME", "get")))


@each_pair
def test_two_edits_of_one_file_share_a_symbol_only_inside_one_definition(pair):
    library = pair.library.replace("NAME", "computeTax")
    theirs = set(reported(pair.path, library, "111", "112"))
    assert theirs <= set(intent_of(edit(pair.path, "111", "9"), library).symbols)
    assert not theirs & set(intent_of(edit(pair.path, "222", "9"), library).symbols)
    assert theirs <= set(intent_of(FileChange(pair.path), library).symbols)


@pytest.mark.parametrize(
    ("path", "text", "symbols"),
    [
        ("a.py", "class Cart:\n  def __init__(s):\n    s.n = 111\n", ["Cart"]),
        ("a.py", "class Cart:\n  size: int = 111\n", ["Cart"]),
        ("a.py", "class Cart:\n  # 111\n  def total(s): pass\n", []),
        ("a.py", "class Cart:\n  @retry(111)\n  def total(s): pass\n", ["total"]),
        ("a.py", "def größe():\n  return 'é', 111\n", ["größe"]),
        ("a.py", "def _total():\n  return 111\n", ["a._total"]),
        ("a.py", "import m111\ndef total(): pass\n", []),
        ("a.ts", "function total() { return 111 }\nexport const x = 1\n", ["a.total"]),
        ("a.ts", "export interface Cart { size: 111 }\n", ["Cart"]),
        ("a.ts", "export default { size: 111 }\n", ["a.default"]),
        (
            "a.tsx",
            "const Cart = () => <b>111</b>\nexport default memo(Cart)",
            ["Cart", "a.default"],
        ),
        ("a.js", "Cart.prototype.get = function () { return 111 }\n", ["Cart.get"]),
        ("cmd/tool/a.go", "package main\nfunc main() { f(111) }\n", ["tool.main"]),
        ("a.go", "package a\ntype Cart struct { n [111]int }\n", ["Cart"]),
        ("a.rs", "#[repr(111)]\npub struct Cart;\n", ["Cart"]),
        ("A.java", "class Cart { Cart() { f(111); } }", ["Cart"]),
        ("A.java", "class Cart { private void total() { f(111); } }", ["Cart.total"]),
        ("a.c", "static int total(void) { return 111; }\n", ["a.total"]),
        ("a.h", "static int total(void) { return 111; }\n", ["total"]),
        ("a.c", "typedef struct { int n[111]; } cart_t;\n", ["cart_t"]),
        ("a.h", "#define MAX_ITEMS 111\n", ["MAX_ITEMS"]),
        ("a.cc", "Cart::~Cart() { f(111); }\n", ["Cart"]),
        ("A.cs", "record Config(int Size = 111);", ["Config"]),
        ("a.js", "class Cart { [_total]() { return 111 } }", ["Cart._total"]),
        ("a.cc", "TEST_F(Cart, Sums) { f(111); }", ["a.Sums"]),
        ("a.cc", "S& operator<<(S& s, Cart c) { f(111); }", []),
        ("a.txt", "def total(): return 111\n", []),
    ],
)
def test_what_an_edit_is_counted_against(path, text, symbols):
    assert reported(path, text, "111", "112") == symbols


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "# total()\nx = 'cart.total()'\n"),
        ("a.py", "import json\nfrom math import total\njson.total()\n"),
        ("a.py", "class A:\n  def total(self): pass\n  def f(self): self.total()\n"),
        ("a.js", "import fs from 'node:fs'\nfs.total() // cart.total()\n"),
        ("a.go", 'package a\nimport "strings"\nfunc f() { strings.Total() }\n'),
        ("a.c", "static int total(void) { return 1; }\nstatic int f(void) { return total(); }\n"),
    ],
)
def test_comments_strings_own_names_and_standard_libraries_are_not_imports(path, text):
    assert imports(path, text) == []


def test_an_unexported_go_name_matches_only_in_its_own_package():
    [changed] = reported("a/a.go", "package a\nfunc writeJSON() { f(111) }\n", "111", "112")
    assert changed in imports("a/b.go", "package a\nfunc Pay() { writeJSON() }\n")
    assert changed not in imports("b/b.go", "package b\nfunc Pay() { writeJSON() }\n")


def test_a_call_that_the_edit_adds_is_asked_about():
    assert intent_of(edit("a.py", "pass", "c.total()"), "def f(c):\n  pass\n").imports == ["total"]


def test_edits_that_follow_each_other_and_an_abandoned_one_are_told_apart():
    text = "def total():\n    return 111\n\ndef spare():\n    return 222\n"
    intent_of(edit("a.py", "def total", "import x\ndef abandoned"), text)
    assert reported("a.py", text, "111", "1 + 1 + 1") == ["total"]
    assert reported("a.py", text.replace("111", "1 + 1 + 1"), "222", "2") == ["spare"]


def test_a_rename_reports_both_names():
    assert reported("a.py", "def total(): pass\n", "total", "amount") == ["amount", "total"]


def test_breaking_the_syntax_does_not_blame_the_functions_below():
    text = "export function total() { return 111 }\nexport function spare() { return 2 }\n"
    assert reported("a.js", text, "111 }", "`111") == ["total"]


def test_of_too_many_imports_those_nearest_the_edit_are_sent():
    text = "".join(f"def f{n}(c):\n    return c.price_of_{n}()\n" for n in range(900))
    intent = intent_of(edit("a.py", "def f800(c)", "def f800(c, d)"), text)
    assert intent.imports[0] in ("price_of_799", "price_of_800")
    assert len(",".join(intent.symbols + intent.imports)) < 6000


def test_a_minified_file_has_no_symbols():
    text = "export function total(b){return b.price(d.e)};" * 5000
    assert intent_of(FileChange("a.js"), text) == ([], [])


def test_the_imports_of_a_long_file_count_wherever_it_is_edited():
    text = "from cart import total\n" + "x = 'padding'\n" * 10_000 + "total(333)\n"
    assert intent_of(edit("a.py", "333", "4"), text).imports == ["total"]


HARD = {
    "huge": "function a(b){return b.c(d.e)};\n" * 16_000,
    "one chain": "a" + ".b().c()\n" * 50_000,
    "nested": "((((\n" * 50_000,
    "nested blocks": "class A {\n" * 20_000 + "}" * 20_000,
    "noise": "".join(chr(10 + n * n % 109) for n in range(400_000)),
}


@pytest.mark.parametrize("suffix", ["py", "tsx", "cpp"])
@pytest.mark.parametrize("text", HARD.values(), ids=HARD)
def test_a_file_that_is_hard_to_parse_does_not_hang_the_hook(text, suffix):
    began = time.process_time()
    intent = intent_of(edit(f"a.{suffix}", text[:9], "x" + text[:9]), text)
    assert len(intent.symbols) <= 60
    assert time.process_time() - began < 4  # a guard against minutes, not a benchmark
