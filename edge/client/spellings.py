"""What a room's key and ref, a commit and an agent's name look like to the client."""

import re

from edge.common import tokens

ROOM_KEY = re.compile(tokens.ROOM_KEY + r"[A-Za-z0-9_-]{16,64}")
ROOM_REF = re.compile(tokens.ROOM_REF + r"[0-9a-f]{1,64}")
COMMIT = re.compile(r"[0-9a-f]{7,64}")
CLIENT_NAME = re.compile(r"[a-z][a-z0-9-]{0,20}")
