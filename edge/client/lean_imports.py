"""Loads httpx without the parts that a plain call never uses, which take as long again."""

import sys

# httpx's own command line, and httpcore's HTTP/2 and asynchronous backends.
_OPTIONAL = ("httpx._main", "h2", "trio", "anyio")


def load_httpx() -> None:
    """Only for a process that is ours, and makes no asynchronous call through httpx."""
    hidden = [name for name in _OPTIONAL if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None: "not installed"
    try:
        import httpcore  # noqa: F401
        import httpx  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
