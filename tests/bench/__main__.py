"""`python -m tests.bench [NAME ...]` runs the named subjects, or all of them."""

import argparse
import signal
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.bench.report import show

# A subject is a module whose `measure(folder)` yields figures.
SUBJECTS = {
    "blobs": "blobs",
    "grpc": "grpc_blobs",
    "clone": "clone",
    "throughput": "throughput",
    "history": "history",
    "fanout": "fanout",
    "credentials": "credentials",
    "hook": "hook",
    "interfaces": "interfaces",
    "landing": "landing",
    "reading": "reading",
    "fleet": "fleet",
    "join": "join",
    "board": "board",
    "review": "review",
    "operating": "operating",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SUBJECTS))
    names = parser.parse_args().names or list(SUBJECTS)
    if unknown := [name for name in names if name not in SUBJECTS]:
        parser.error(f"no subject is named {unknown[0]}; choose from {', '.join(SUBJECTS)}")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers are stopped too
    figures = []
    for name in names:
        subject = import_module(f"tests.bench.{SUBJECTS[name]}")
        with TemporaryDirectory(prefix="signalbox-bench-") as folder:
            figures += show(subject.__doc__, subject.measure(Path(folder)))
    print(f"{sum(figure.met for figure in figures)} of {len(figures)} targets met.")


if __name__ == "__main__":
    main()
