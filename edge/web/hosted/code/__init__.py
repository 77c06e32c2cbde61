"""Turns files and patches into highlighted HTML."""
