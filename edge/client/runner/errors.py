"""Trouble that says nothing of the code under check, and so never becomes a verdict."""

from edge.client.http import CallFailed


class Fault(CallFailed):
    """Another attempt may go better."""


class Unsuited(Fault):
    """This runner, as it is set up, can never do the job."""


class Abandoned(Exception):
    """Nobody wants the result any more."""
