"""The npm packages that tests use, and the Node that runs them. `make test` installs them."""

import sys
from pathlib import Path

INSTALLED = Path(sys.prefix) / "npm"
