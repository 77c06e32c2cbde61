"""Whatever the highlighter does, the reader sees exactly the file's text."""

import difflib
import html
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.web.hosted.code import rows
from edge.web.hosted.code.highlighter import Highlighter
from edge.web.hosted.code.jobs import Job
from edge.web.hosted.code.lexing import lexer_for
from edge.web.hosted.code.markup import as_html, unlexed
from edge.web.hosted.code.patches import mode_change
from tests.support.time import eventually

WORDS = ["x", "def f():", " = ", '"""', "<b>", "&amp;", "/*", "*/", "\t", "é", "-- ", "@@ -1 +1 @@"]
lines = st.lists(st.lists(st.sampled_from(WORDS), max_size=5).map("".join), max_size=25)
CELL = re.compile(r'<td class="num (old|new) \w+">(\d+)</td>(?=.*?class="code \w+">(.*?)</td>)')


def text_of(markup):
    return html.unescape(re.sub(r"</?(span|mark|u)\b[^>]*>", "", markup))


def patch_of(old, new):
    return "\n".join(["diff --git a b", *difflib.unified_diff(old, new, lineterm="")]) + "\n"


@given(lines, lines, st.sampled_from(["a.py", "a.c", "a.html", "a.md", "a"]), st.booleans())
def test_each_numbered_row_holds_that_line_of_its_file(old, new, path, split):
    patch = patch_of(old, new)
    shown = rows.patch_rows(lexer_for(path), patch, split)
    for side, number, markup in CELL.findall(shown):
        assert text_of(markup) == {"old": old, "new": new}[side][int(number) - 1]
        assert markup.count("<mark>") == markup.count("</mark>")
    changed = [line[0] for line in patch.split("\n")[3:-1]]
    assert shown.count('"code add"') == changed.count("+")
    assert shown.count('"code del"') == changed.count("-")


def test_only_the_words_that_changed_are_marked():
    patch = patch_of(["total = price * 1.19", "a"], ["total = price * rate", "quite another"])
    marked = re.findall("<mark>(.*?)</mark>", rows.patch_rows(lexer_for("a.py"), patch, False))
    assert list(map(text_of, marked)) == ["1.19", "rate"]


@pytest.mark.parametrize(
    ("path", "closer"), [("a.py", '    the end."""'), ("a.c", " * the end */")]
)
def test_code_after_a_comment_that_began_above_the_hunk_is_coloured_as_code(path, closer):
    comment, code = rows.source_lines(lexer_for(path), [closer, "    return 1"], False)
    assert re.fullmatch(r'<span class="[sc]">[^<]*</span>', comment)
    assert '<span class="k">return</span>' in code


def test_characters_that_hide_or_reorder_text_are_spelled_out():
    assert as_html("a\u202e\x1bé\u3164\t<") == "a<u>\\u202e\\x1b</u>é<u>\\u3164</u>\t&lt;"


def test_line_endings_are_shown_only_where_they_differ():
    assert "\\r" not in rows.patch_rows(unlexed, patch_of(["a\r"], ["b\r"]), False)
    assert "<u>\\r</u>" in rows.patch_rows(unlexed, patch_of(["a\r"], ["a"]), False)


def test_a_change_of_type_shows_both_files_and_says_so():
    patch = (
        "diff --git a/f b/f\ndeleted file mode 100644\n--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"
        "diff --git a/f b/f\nnew file mode 120000\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+/etc\n"
        "\\ No newline at end of file\n"
    )
    assert CELL.findall(rows.patch_rows(unlexed, patch, False)) == [
        ("old", "1", "a"),
        ("new", "1", "/etc<small>no newline at the end</small>"),
    ]
    assert mode_change(patch) == "was a plain file, now a symbolic link"


@pytest.mark.parametrize(("first", "last"), [(1, 240), (40, 260), (40, 0), (299, 0), (301, 0)])
def test_unfolding_a_gap_again_and_again_gives_each_line_once(first, last):
    text = "".join(f"{number}\n" for number in range(1, 301))
    seen, gaps = [], [(first, last)]
    while gaps:
        shown = rows.gap_rows(unlexed, text, *gaps.pop(), 0, False)
        seen += [int(line) for side, _, line in CELL.findall(shown) if side == "new"]
        gaps += [map(int, gap) for gap in re.findall(r"first=(\d+)&amp;last=(\d+)", shown)]
    assert sorted(seen) == list(range(first, (last or 300) + 1))


async def test_a_lexer_that_would_run_for_minutes_costs_only_the_colour():
    highlight, endless = Highlighter(), ["a " * 900] * 200
    try:
        *_, slow, after = await highlight(
            *(Job("source", "a.java", (one, True)) for one in [*[endless] * 50, ["1"]])
        )
        assert (slow, after) == (endless, ["1"])
        assert await highlight(Job("source", "a.c", (["1"], True))) == [
            ['<span class="v">1</span>']
        ]
    finally:
        highlight.stop()


async def test_a_worker_that_dies_leaves_the_text_plain(caplog):
    highlight = Highlighter([sys.executable, "-c", ""])
    assert await highlight(Job("source", "a.py", (["x < 1"], True))) == [["x &lt; 1"]]
    assert "highlighting failed" in caplog.text


async def test_an_idle_worker_ends_and_another_starts_when_needed():
    says_its_id = "import os, sys\nfor _ in sys.stdin: print([os.getpid()], flush=True)"
    highlight = Highlighter([sys.executable, "-c", says_its_id], idle_seconds=0.05)
    (first,) = await highlight(Job("source", "", ()))
    await eventually(lambda: not Path(f"/proc/{first}").exists())
    assert await highlight(Job("source", "", ())) != [first]


def test_the_server_does_not_load_pygments_lexers():
    check = "import sys, edge.server.wiring; sys.exit('pygments.lexer' in sys.modules)"
    assert subprocess.run([sys.executable, "-I", "-c", check]).returncode == 0
