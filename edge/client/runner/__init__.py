"""Runs the checks that a policy requires, and signs their verdicts. See docs/checks.md."""
