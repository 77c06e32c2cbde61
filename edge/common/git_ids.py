"""What Git's object ids look like, whole and as the rooms protocol abbreviates them."""

import re

FULL_ID = re.compile(r"[0-9a-f]{40}")
ABBREVIATED_ID = re.compile(r"[0-9a-f]{7,40}")
