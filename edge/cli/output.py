"""Prints what a server answered, for people or for programs."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import click


def print_answer(answer: object, as_json: bool, sentence: str) -> None:
    from edge.common.cleaning import clean_line

    click.echo(json.dumps(answer, indent=2) if as_json else clean_line(sentence))


def print_alone(answer: object, as_json: bool, value: str, about: str) -> None:
    """`value` is alone on standard output, so that `$(...)` keeps it."""
    from edge.common.cleaning import clean_line

    if not as_json:
        click.echo(clean_line(about), err=True)
    print_answer(answer, as_json, value)


def print_secret(answer: Mapping[str, Any], as_json: bool, field: str, about: str) -> None:
    print_alone(answer, as_json, answer[field], f"{about} It is shown only this once:")


def print_list(
    answer: Mapping[str, Any], as_json: bool, field: str, columns: Mapping[str, str], empty: str
) -> None:
    """`columns` maps each heading to a field of the rows. `empty` says how to get a first row."""
    if as_json:
        print_answer(answer, as_json, "")
    elif rows := answer[field]:
        body = ([_cell(name, row.get(name)) for name in columns.values()] for row in rows)
        _print_aligned([list(columns), *body])
    else:
        click.echo(empty, err=True)
    if answer.get("truncated"):
        click.echo("There are more. Narrow the request to see them.", err=True)


def print_fields(answer: Mapping[str, Any], as_json: bool, names: Sequence[str]) -> None:
    if as_json:
        print_answer(answer, as_json, "")
    else:
        _print_aligned([[name.removesuffix("_ms"), _cell(name, answer[name])] for name in names])


def _cell(name: str, value: Any) -> str:
    from edge.common.cleaning import clean_line
    from edge.common.times import iso

    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return (
            " ".join(f"{clean_line(key)}={_cell(key, item)}" for key, item in value.items() if item)
            or "-"
        )
    if isinstance(value, list):
        return ",".join(_cell("", item) for item in value) or "-"
    if value and (name == "ts" or name.endswith("_ms")):
        return iso(value)
    return clean_line(str(value or "-"))  # the text is other people's, and this is a terminal


def _print_aligned(lines: list[list[str]]) -> None:
    """Never cut or wrapped, since people copy ids from here."""
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(set_cell_size, line, widths)).rstrip())
