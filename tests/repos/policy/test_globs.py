from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.repos.policy.globs import Paths, problem_with


def matches(glob, path):
    return Paths([path]).first_matching(glob) == path


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.sql", ["a.sql", ".sql"], ["db/a.sql", "a.SQL", "a.sql\n"]),
        ("**/*.sql", ["a.sql", ".a/b/c.sql", "new\nline/a.sql", "\udcff.sql"], ["a.sql/b"]),
        ("**", ["a", ".github/x", "a\\b"], []),
        ("src/*/x", ["src/a/x"], ["src/x", "src/a/b/x"]),
        ("src/**/x", ["src/x", "src/a/b/x"], ["src/ax", "srcx"]),
        ("{db,api/v{1,2}}/?.[ch]", ["db/a.c", "api/v2/é.h"], ["api/v3/a.c", "db/ab.c"]),
        ("a[!b]c", ["axc"], ["abc", "a/c"]),
        ("[[:digit:]]x", ["1x"], ["ax"]),
        ("a[*]", ["a*"], ["ab"]),
        ("app/[slug]/**", ["app/[slug]/page.tsx", "app/s/x"], ["app/slug/x"]),
        ("app/(shop)/c++/My Docs/**", ["app/(shop)/c++/My Docs/a"], ["app/shop/c/My Docs/a"]),
        *(
            (typed, ["src/pay/tax.py", "src/pay/a/.b"], ["src/payroll.py", "x/src/pay/a"])
            for typed in ("src/pay/**", "src/pay", "src/pay/", "./src/pay/", "/src/pay/**")
        ),
    ],
)
def test_what_a_glob_matches(glob, inside, outside):
    assert problem_with(glob) == ""
    assert [path for path in inside + outside if matches(glob, path)] == inside


@pytest.mark.parametrize(
    ("glob", "cause"),
    [
        ("", "empty"),
        ("{,}", "empty"),
        ("src\\pay\\**", "backslash"),
        ("src/** ", "space"),
        ("*.{py, js}", "space after a comma"),
        ("*.py,*.js", "a list"),
        ("src\tests", "control"),
        ("!docs/**", "negated"),
        ("../x", "`..`"),
        ("a//b", "empty"),
        ("src/**.py", "inside a name"),
        ("src/[ab", "not closed"),
        ("src/{a,b", "not closed"),
        ("*.{py}", "no comma"),
        ("api/{id}.yaml", "write ? where a name really has one"),
        ("Terms, conditions.md", "write ? where a name really has one"),
        ("{1..999999999}", "expand"),
        ("{a,b}" * 8, "expand"),
        ("{" * 500, "opening braces"),
        ("*a" * 17, "stars"),
        ("a" * 513, "long"),
    ],
)
def test_a_mistyped_glob_is_refused_with_its_cause(glob, cause):
    assert cause in problem_with(glob)


def test_globs_that_would_stall_a_backtracking_matcher_finish():
    assert not matches("*a" * 15 + "*[b]", "a" * 255)
    assert not matches("**/a/" * 7 + "**/[b]", "a/" * 2000 + "a")


def by_definition(glob, path):
    if not glob or not path:
        return not glob and not path
    if glob[0] != "**":
        return fnmatchcase(path[0], glob[0]) and by_definition(glob[1:], path[1:])
    return len(glob) == 1 or any(by_definition(glob[1:], path[at:]) for at in range(len(path)))


components = st.sampled_from(["a", "b", "ab", "*", "**", "**", "a*", "*b", "*a*b", "?", "[!a]*"])
names = st.sampled_from(["a", "b", "ab", "aab", "ba", ".a", "a\n", "a.b"])


@settings(max_examples=400)
@given(
    st.lists(components, min_size=1, max_size=5).filter(lambda g: set("*?") & set("".join(g))),
    st.lists(st.lists(names, min_size=1, max_size=5), max_size=12),
)
def test_searching_many_paths_agrees_with_the_definition(glob, paths):
    inside = {"/".join(path) for path in paths if by_definition(glob, path)}
    every = {"/".join(path) for path in paths}
    assert Paths(every).first_matching("/".join(glob)) == min(inside, default=None)
    assert Paths(every).first_outside(["/".join(glob)]) == min(every - inside, default=None)


@settings(max_examples=300)
@given(st.text("ab/*?[]{},!^-.:\\(|&~", max_size=12))
def test_any_glob_is_refused_or_can_be_used(glob):
    assert problem_with(glob) or Paths(["a/b"]).first_matching(glob) in (None, "a/b")


@pytest.mark.parametrize("glob", ["caf\u00e9/**", "cafe\u0301/**"])
@pytest.mark.parametrize("path", ["caf\u00e9/menu", "cafe\u0301/menu"])
def test_an_accent_matches_however_it_is_spelled(glob, path):
    assert Paths([path]).first_matching(glob) == "caf\u00e9/menu"
