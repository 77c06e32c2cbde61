"""Backups: the archive's format, taking one from a live folder, checking and restoring one."""
