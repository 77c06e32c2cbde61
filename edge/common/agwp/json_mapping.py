"""AGWP's JSON for a message: proto field names, numbers as numbers, and `x_json` as real `x`."""

import base64
import binascii
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import orjson
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

M = TypeVar("M", bound=Message)
_Show = Callable[[Any], Any] | None  # None for a value that is JSON as it is

_EMBEDDED = "_json"
_INTEGER = re.compile(r"-?[0-9]{1,20}")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class BadField(ValueError):
    """The message starts with the field's name."""


def wire_name(field: Any) -> str:
    return str(field.name).removesuffix(_EMBEDDED)


def is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def to_json(message: Message) -> dict[str, Any]:
    """Every field is shown, but for a message or an optional field that is not set."""
    shown = {}
    for name, key, may_be_unset, show in _showing(message.DESCRIPTOR):
        if not may_be_unset or message.HasField(name):
            value = getattr(message, name)
            shown[key] = show(value) if show else value
    return shown


def from_json(fields: Mapping[str, Any], message: M, *, as_text: bool = False, at: str = "") -> M:
    """Fills `message`, ignoring unknown fields. With `as_text`, values are a query string's."""
    known = message.DESCRIPTOR.fields
    if message.DESCRIPTOR.name == "Scope" and fields.keys() - {field.name for field in known}:
        raise BadField(f"{at[:-1]}: has a field that is not known, and so would limit nothing.")
    for field in known:
        sent = fields.get(name := wire_name(field))
        if sent is not None and not (as_text and sent == ""):
            try:
                _assign(message, field, sent, as_text, at + name)
            except BadField:
                raise
            except (TypeError, ValueError, AttributeError, binascii.Error):
                raise BadField(f"{at}{name}: expected {_expected(field)}.") from None
    return message


@cache
def _showing(descriptor: Any) -> list[tuple[str, str, bool, _Show]]:
    """Worked out once for each kind of message, since a listing holds a thousand of one kind."""
    return [(f.name, wire_name(f), f.has_presence, _show_field(f)) for f in descriptor.fields]


def _show_field(field: Any) -> _Show:
    if is_map(field):
        return dict
    show = _show_value(field)
    if not field.is_repeated:
        return show
    return (lambda items: [show(item) for item in items]) if show else list


def _show_value(field: Any) -> _Show:
    if field.message_type:
        return to_json
    if field.type == FieldDescriptor.TYPE_BYTES:
        return lambda data: base64.b64encode(data).decode()
    return (lambda text: orjson.loads(text or "null")) if field.name.endswith(_EMBEDDED) else None


def _assign(message: Message, field: Any, sent: Any, as_text: bool, at: str) -> None:
    target = getattr(message, field.name)
    if is_map(field):
        target.update(_of_type(sent, dict))
    elif field.is_repeated and field.message_type:
        for index, item in enumerate(_of_type(sent, list)):
            from_json(_of_type(item, dict), target.add(), at=f"{at}[{index}].")
    elif field.is_repeated:
        target.extend([_scalar(field, item, as_text) for item in _of_type(sent, list)])
    elif field.message_type:
        target.SetInParent()
        from_json(_of_type(sent, dict), target, at=f"{at}.")
    else:
        setattr(message, field.name, _scalar(field, sent, as_text))


def _scalar(field: Any, sent: Any, as_text: bool) -> Any:
    if field.name.endswith(_EMBEDDED):
        return orjson.dumps(sent).decode()
    if field.type == FieldDescriptor.TYPE_STRING:
        return _of_type(sent, str)
    if field.type == FieldDescriptor.TYPE_BYTES:
        return base64.b64decode(_of_type(sent, str), validate=True)
    if field.type == FieldDescriptor.TYPE_BOOL:
        return _of_type(_BOOLEANS.get(sent) if as_text else sent, bool)
    return int(sent) if isinstance(sent, str) and _INTEGER.fullmatch(sent) else _of_type(sent, int)


def _of_type(sent: Any, kind: type) -> Any:
    if type(sent) is not kind:
        raise TypeError
    return sent


def _expected(field: Any) -> str:
    one = {
        FieldDescriptor.TYPE_MESSAGE: "an object",
        FieldDescriptor.TYPE_STRING: "a string",
        FieldDescriptor.TYPE_BYTES: "standard base64",
        FieldDescriptor.TYPE_BOOL: "true or false",
    }.get(field.type, "a whole number within its range")
    return f"a list, each {one}" if field.is_repeated and not is_map(field) else one
