"""Starts the `signalbox` command."""

import os
import sys


def main() -> None:
    # A user's checkout may well have a `config` or a `storage` package of its own.
    installed_in = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # noqa: PTH100, PTH120
    foreign = {os.path.realpath(p) for p in ("", *os.getenv("PYTHONPATH", "").split(os.pathsep))}
    foreign -= {os.path.realpath(installed_in)}
    sys.path[:] = [
        entry
        for entry in sys.path
        if os.path.realpath(entry) not in foreign or entry.startswith((sys.prefix, sys.base_prefix))
    ]
    from edge.cli.main import run_as_process

    run_as_process()


if __name__ == "__main__":
    main()
