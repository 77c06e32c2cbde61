"""Path globs, in which `*` stays within a component and `**` spans them."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, partial

import bracex
from wcmatch import glob as wcglob

_LONGEST, _MOST_ALTERNATIVES, _MOST_STARS, _MOST_BRACES = 512, 32, 16, 8
_FLAGS = wcglob.GLOBSTAR | wcglob.DOTGLOB | wcglob.FORCEUNIX
_WILD = re.compile(r"[*?\[]")
_BRACKETS = re.compile(r"\[.*\]")
# An accent is spelled one way on macOS and another elsewhere, in globs and in paths alike.
_composed = partial(unicodedata.normalize, "NFC")

_AS_ANY = "write ? where a name really has one"
# Each would otherwise match nothing, or not what was meant, and so silently guard nothing.
_MISTAKES = [
    (re.compile(pattern), problem)
    for pattern, problem in (
        (r"\A\Z", "is empty; `**` matches every path"),
        (r"[\x00-\x1f\x7f\u200b\ufeff]", "holds a control or invisible character"),
        (r"\\", "holds a backslash; separate directories with `/`, and write a literal `*` as [*]"),
        (r"(?:\A|/)\s|\s(?:\Z|/)", "has a space at the start or end of a name"),
        (r",\*|\*,", "looks like a list; give each glob separately, or write {a,b}"),
        (r"\A!", "starts with `!`, but globs cannot be negated"),
        (r"//|(?:\A|/)\.\.?(?:/|\Z)", "has an empty, `.` or `..` component"),
        (r"[^/]\*\*|\*\*[^/]", "has `**` inside a name; it stands alone, as in src/**/*.py"),
        (r"\[(?![^/]+\])", "has a `[` that is not closed"),
        (r"(?<!\[)[{}]", f"has a brace that is not closed, or braces with no comma; {_AS_ANY}"),
    )
]


def problem_with(glob: str) -> str:
    """What is wrong, in words that follow "the glob"; '' if nothing is."""
    if len(glob) > _LONGEST:
        return f"is over {_LONGEST} characters long"
    if glob.count("*") > _MOST_STARS:
        return f"has over {_MOST_STARS} stars"
    if glob.count("{") > _MOST_BRACES:  # bracex recurses on each
        return f"has over {_MOST_BRACES} opening braces"
    if ", " in glob:
        return f"has a space after a comma; give each glob separately, or write {{a,b}}; {_AS_ANY}"
    try:
        alternatives = _alternatives(glob)
    except bracex.ExpansionLimitException:
        return f"has braces that expand to over {_MOST_ALTERNATIVES} globs"
    found = (said for mistake, said in _MISTAKES if any(map(mistake.search, alternatives)))
    return next(found, "")


def literal_starts(glob: str) -> tuple[str, ...]:
    """For each alternative, what precedes its first wildcard. A plain name ends with a slash."""
    return tuple(
        _WILD.split(one)[0] if _WILD.search(one) else f"{one}/" for one in _alternatives(glob)
    )


class Paths:
    """A change's paths, kept so that a glob is tried on few of them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._sorted = sorted(map(_composed, paths))

    def first_matching(self, glob: str) -> str | None:
        return next(self._matching(glob), None)

    def first_outside(self, globs: Iterable[str]) -> str | None:
        inside = {path for glob in globs for path in self._matching(glob)}
        return next((path for path in self._sorted if path not in inside), None)

    @cached_property
    def _joined(self) -> str:
        return "\0".join(self._sorted) + "\0"

    def _matching(self, glob: str) -> Iterator[str]:
        for branch in _branches(glob):
            for path in self._candidates(branch):
                if branch.regex.match(path):
                    yield path

    def _candidates(self, branch: "_Branch") -> Iterator[str]:
        paths, prefix, needle, suffix = self._sorted, branch.prefix, branch.needle, branch.suffix
        start = bisect_left(paths, prefix)
        end = bisect_left(paths, True, start, key=lambda path: not path.startswith(prefix))
        # One search of all the text costs about as much as looking at a quarter of the paths.
        is_wide = end - start > len(paths) // 4
        if is_wide and not (f"{suffix}\0" in self._joined and needle in self._joined):
            return iter(())
        return (path for path in paths[start:end] if needle in path and path.endswith(suffix))


class _Branch:
    """A glob without braces. A match has its `prefix` and `suffix`, and holds its `needle`."""

    def __init__(self, glob: str) -> None:
        self._glob = glob
        self.prefix, *rest = _WILD.split(_BRACKETS.sub("?", glob))
        literals = [text.strip("/") for text in rest] or [""]  # `**/` may match nothing
        self.needle, self.suffix = max(literals, key=len), literals[-1]

    @cached_property
    def regex(self) -> re.Pattern[str]:
        # wcmatch's translation commits to each star's first fit, so it cannot backtrack for long.
        return re.compile(wcglob.translate(self._glob, flags=_FLAGS)[0][0])


@lru_cache(maxsize=4096)
def _branches(glob: str) -> tuple[_Branch, ...]:
    globs = []
    for alternative in _alternatives(glob):
        globs.append(alternative)
        literal = alternative.replace("[", "[[]")
        if "[" in alternative:  # app/[id]/** also means the directory that is named so
            globs.append(literal)
        if not {"*", "?"} & set(alternative):  # a plain name may be a directory's
            globs.append(f"{literal}/**")
    return tuple(map(_Branch, globs))


def _alternatives(glob: str) -> list[str]:
    """With braces expanded, and `/src/` and `./src/` read as `src/**`."""
    expanded = bracex.expand(_composed(glob), keep_escapes=True, limit=_MOST_ALTERNATIVES) or [""]
    whole = (f"{one}**" if one.endswith("/") else one for one in expanded)
    return [one.removeprefix("./").removeprefix("/") for one in whole]
