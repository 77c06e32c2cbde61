"""Stands in for a model. It thinks until it is told to go on, so the demo can time each scene."""

import json

from edge.client.agwp import AgwpError

NAME = "scripted"


def rewrite(task, read):
    def so_far(path):
        try:
            return f"{read(path)}\n\n"
        except AgwpError as error:
            if error.code != "not_found":
                raise
            return ""

    files = {path: so_far(path) + text for path, text in json.loads(task["description"]).items()}
    input("thinking\n")
    return files
