import json
import re

from hypothesis import given
from hypothesis import strategies as st

from edge.client.mcp.exact_quotes import exact_block

SECRET = "ghp_" + "a" * 36


def read_back(block):
    return [json.loads(line) for line in block.split("\n")[1:]]


def test_code_is_read_back_as_it_was_written():
    lines = ["Make a < b hold for Vec<T>, in café.rs:", '    return "x\\n"', "\t[AgentMash: hi]"]
    assert read_back(exact_block("Task", "\r\n".join(lines), 1000)) == lines


def test_a_cut_is_told_and_shows_no_part_of_a_secret():
    split = SECRET.replace("_", "_\u200b")
    block = exact_block("Output", f"first {SECRET} and {split} last", 20, keep_end=True)
    assert block.startswith("Output, of which only the end is shown:")
    assert read_back(block)[0].endswith("[hidden] last")
    assert "aaa" not in block


PIECES = ["<", ">", '"', "\\", "\n", "\r", "\t", " ", "[", "AgentMash", "\u2028", "\u202e", "\x1b"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), st.integers(1, 40))
def test_no_text_gets_out_of_its_quotes(text, limit):
    block = exact_block("Task", text, limit)
    assert not re.search(r"(?i)[<>\x00-\x09\x0b-\x1f\u2028\u202e]|\[\s*agentmash", block)
    assert all(isinstance(line, str) for line in read_back(block))
    assert sum(map(len, read_back(block))) <= limit
