"""The live board of a room."""
