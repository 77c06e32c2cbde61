import tempfile
from pathlib import Path

from tests.demo.show import show

with tempfile.TemporaryDirectory(prefix="signalbox-demo-") as folder:
    show(Path(folder))
print("\nThe agent that did all this is in docs/writing-an-agent.md.")
