from edge.client.changes import recent
from edge.client.changes.symbols import at_stake, read_ahead


def code(name, size):
    return f"def {name}():\n" + "    pay(1)\n" * (size // 11)


def kept(texts):
    return [bool(recent.recall("cart.py", text.encode())) for text in texts]


def test_the_newest_outlines_are_kept_within_a_count_and_a_size():
    large = [code(f"large{number}", 150_000) for number in range(4)]
    small = [code(f"small{number}", 100) for number in range(12)]
    huge = code("huge", 170_000)
    for text in (*large, huge):
        read_ahead("cart.py", text)
    assert kept([*large, huge]) == [False, True, True, True, False]
    for text in small:
        read_ahead("cart.py", text)
    assert kept(large + small) == [False] * 6 + [True] * 10
    recent.make_room()
    assert kept(small) == [False] * 4 + [True] * 8


def test_reading_ahead_changes_no_answer():
    before = "from tax import rate_of\n\n\ndef total():\n    return rate_of(1)\n"
    after = before.replace("(1)", "(2)")
    cold = at_stake("a/cart.py", before, after)
    read_ahead("b/cart.py", before)
    assert at_stake("b/cart.py", before, after) == cold == (["total", "rate_of"], ["rate_of"])
