"""Typed records, from which both a result's JSON and its reference are made.

A record is a dataclass or a `NamedTuple`. Its keys are the fields and properties whose type is
annotated with their meaning:

    pairs: Annotated[int, "The rows that were used."]
    gate: Annotated[Gate | None, "With `--fail-above`, whether it passed.", IF_ANY]
    table: Annotated[CueTable, INLINE]
"""

from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache, cached_property
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

Value = TypeVar("Value")


class Unit(NamedTuple):
    """What the reference calls a type."""

    name: str


Share = Annotated[float, Unit("share")]
Points = Annotated[float, Unit("points")]
LogP = Annotated[float, Unit("log p")]
Interval = Annotated[list[float], Unit("interval")]
ByLabel = Annotated[Mapping[str, Value], Unit("by label")]


class Placing(Enum):
    INLINE = "its own keys stand in its place"
    IF_ANY = "the key is left out where its value is None"


INLINE, IF_ANY = Placing.INLINE, Placing.IF_ANY


class Key(NamedTuple):
    attribute: str
    type: Any
    meaning: str
    placing: Placing | None

    @property
    def name(self) -> str:
        return self.attribute.removesuffix("_")  # as in `from_`


def as_json(value: Any) -> Any:
    """Plain dicts, lists, strings and numbers."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {name: as_json(each) for name, each in value.items()}
    if keys := keys_of(value.__class__):
        return dict(_entries(value, keys))
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    raise TypeError(f"{type(value).__name__} is not a record")


@cache
def keys_of(record: type) -> list[Key]:
    hints = get_type_hints(record, include_extras=True)
    for owner in reversed(record.__mro__):
        for name, member in vars(owner).items():
            if isinstance(member, property | cached_property):
                getter = member.fget if isinstance(member, property) else member.func
                hints[name] = get_type_hints(getter, include_extras=True).get("return")
    return [key for name, hint in hints.items() if (key := _key(name, hint))]


def _key(attribute: str, hint: Any) -> Key | None:
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    meaning = next((note for note in notes if isinstance(note, str)), "")
    placing = next((note for note in notes if isinstance(note, Placing)), None)
    return Key(attribute, hint, meaning, placing) if meaning or placing is INLINE else None


def _entries(record: object, keys: list[Key]) -> Iterator[tuple[str, Any]]:
    for key in keys:
        value = as_json(getattr(record, key.attribute))
        if key.placing is INLINE:
            yield from (value or {}).items()
        elif value is not None or key.placing is not IF_ANY:
            yield key.name, value
