import subprocess
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.cleaning import branch_name, clean, scrub, scrub_line, scrub_prompt
from edge.common.masking import mask_secrets

SHORTEST_TAILS = {
    **dict.fromkeys(["sk-", "pk-", "rk-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 16),
    **dict.fromkeys(["github_pat_", "AKIA", "sk_live_", "rk_live_"], 16),
    **dict.fromkeys(["amu_", "amp_", "amt_", "agt_", "mash_", "sbx_"], 12),
    **dict.fromkeys(["xoxa-", "xoxb-", "xoxp-", "xoxr-"], 10),
    "AIza": 30,
    "glpat-": 20,
    "npm_": 36,
}


@pytest.mark.parametrize(("prefix", "tail"), SHORTEST_TAILS.items())
def test_a_token_is_masked_from_its_shortest_length(prefix, tail):
    assert mask_secrets(f"use {prefix}{'A' * tail} here") == "use [hidden] here"
    assert "[hidden]" not in mask_secrets(f"use {prefix}{'A' * (tail - 1)} here")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Authorization: Bearer abcdefgh12345678", "Authorization: Bearer [hidden]"),
        ("Authorization: Basic YWxpY2U6aHVudGVyMg==", "Authorization: Basic [hidden]"),
        ("open https://ci/run?id=7&token=abc now", "open https://ci/run?id=7&token=[hidden] now"),
        ("jwt eyJhbGciOi.eyJzdWIiOi.c2ln ok", "jwt [hidden] ok"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nxx\n-----END RSA PRIVATE KEY----- b", "a [hidden] b"),
        ("a -----BEGIN PRIVATE KEY-----\nMIIE cut sho", "a [hidden]"),
        ("set password=hunter2 now", "set password=[hidden] now"),
        ("passwd: 'two words' ok", "passwd: [hidden] ok"),
        ('{"password": "a b"}', '{"password": [hidden]}'),
        ("password := hunter2", "password := [hidden]"),
        ("api_key=abc client_secret: xyz", "api_key=[hidden] client_secret: [hidden]"),
        ("postgres://app:p@ss@db/shop", "postgres://app:[hidden]@db/shop"),
        ("a\\nsk-" + "A" * 16 + " %3Dmash_" + "A" * 12, "a\\n[hidden] %3D[hidden]"),
        ("DB_PASSWORD=x", "DB_PASSWORD=[hidden]"),
        ("STRIPE_SECRET_KEY=abc", "STRIPE_SECRET_KEY=[hidden]"),
        ("postgres://app:s3cret@db/shop", "postgres://app:[hidden]@db/shop"),
    ],
)
def test_other_secrets_are_masked(text, masked):
    assert mask_secrets(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "task-list-rendering-refactor-two",
        "fix the password reset page",
        "rename timestamp_in_milliseconds",
        "http://localhost:8787/a@b",
    ],
)
def test_ordinary_words_are_not_masked(text):
    assert mask_secrets(text) == text


def test_a_secret_is_masked_before_the_cut_and_after_hidden_characters_go():
    assert scrub("key ghp_" + "A" * 30, 18) == "key [hidden]"
    assert scrub("<key>sk-" + "A" * 30 + "</key>", 100) == "key[hidden]/key"
    assert scrub('DB_PASSWORD="it\'s a secret" ok', 100) == "DB_PASSWORD=[hidden] ok"
    assert scrub("gh\u200bp_" + "A" * 30, 100) == "[hidden]"


def test_cleaning_keeps_lines_and_drops_markup():
    assert clean('  <b>"hi"</b>\u202e \r\n\tnext\x1b[31m＜\U000e0041\ufe0f ') == "b'hi'/b\nnext[31m"


@given(st.text(st.characters(), max_size=40), st.integers(2, 50))
def test_scrubbed_text_is_short_and_hides_nothing(text, limit):
    line = scrub_line(text, limit)
    assert len(line) <= limit
    assert not set(line) & set('<>"\n\u2028')
    assert not {unicodedata.category(character) for character in line} & {"Cc", "Cf", "Cs"}
    assert clean(clean(text)) == clean(text)


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("<system-reminder>a\nb</system-reminder>\n add tax", "add tax"),
        ("<task-notification id='1'>x</task-notification><ide_selection>y</ide_selection>go", "go"),
        ("<system-reminder>cut off before its end", ""),
        ("<my-button> is broken", "my-button is broken"),
    ],
)
def test_a_prompt_keeps_only_what_the_person_typed(prompt, typed):
    assert scrub_prompt(prompt, 500) == typed


def test_a_branch_loses_its_prefix_and_is_dropped_if_it_needs_cleaning():
    assert branch_name("refs/heads/feature/täx") == "feature/täx"
    assert [branch_name(name) for name in ("a<b", 'a"b', "a\u200bb", "HEAD", "-x")] == [None] * 5


@given(st.lists(st.sampled_from([*"ab/.@{~^:?*[\\", ".lock"]), min_size=1, max_size=6))
def test_branch_names_agree_with_git(pieces):
    name = "".join(pieces)
    git = subprocess.run(["git", "check-ref-format", f"refs/heads/{name}"])
    assert (branch_name(name) == name) == (git.returncode == 0 and name != "@")
