"""The errors and the warning that users see."""

import shlex
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)
_WARNING_PREFIX = ContextVar("warning_prefix", default="")
_AIM = ContextVar[tuple[str, Collection[str]]]("aim", default=("", ()))
_REPEATED_FLAGS = {"suites": "suite", "edits": "edit"}  # the keyword takes a list


class BiasAuditError(Exception):
    """An input cannot be used. The message says where, and what to do."""


class UsageError(BiasAuditError, ValueError):
    """An option has a value that no input could make right."""


class BiasAuditWarning(UserWarning):
    """The figures rest on something that the user should check."""


def warn(message: str) -> str:
    """Issue a warning, and return its text for the result to keep."""
    message = _WARNING_PREFIX.get() + message
    warnings.warn(message, BiasAuditWarning, stacklevel=2)
    return message


@contextmanager
def warning_about(subject: str) -> Iterator[None]:
    """Within this, a warning says which pairs it is about."""
    token = _WARNING_PREFIX.set(f"On {subject}: ")
    try:
        yield
    finally:
        _WARNING_PREFIX.reset(token)


def require_choice(keyword: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise UsageError(f"{option(keyword)} must be one of {listed(choices)}, not {value!r}.")


def require_at_least(keyword: str, value: float, minimum: float) -> None:
    if not minimum <= value < float("inf"):
        raise UsageError(f"{option(keyword)} must be {minimum} or more, not {value}.")


def option(keyword: str, value: object = None) -> str:
    """An option as the caller would write it in an error: `--max-n 3`, or in Python `max_n=3`.

    Warnings name the flag for every caller, since they are part of the result.
    """
    if not _ON_COMMAND_LINE.get():
        return f"{keyword}={'' if value is None else repr(value)}"
    aim, aimed_keywords = _AIM.get()
    if aim and keyword in aimed_keywords:
        value = f"{aim}{'NAME' if value is None else value}"
    if value is None or value is True:
        return flag_of(keyword)
    return f"{flag_of(keyword)} {shlex.quote(str(value))}"


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this, errors name the command's flags."""
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


@contextmanager
def aiming(aim: str, keywords: Collection[str]) -> Iterator[None]:
    """Within this, errors put `aim`, which is `FILE:` or empty, before these flags' values."""
    token = _AIM.set((aim, keywords))
    try:
        yield
    finally:
        _AIM.reset(token)


def flag_of(keyword: str) -> str:
    return "--" + _REPEATED_FLAGS.get(keyword, keyword).replace("_", "-")


def listed(values: Iterable[object], most: int = 30, width: int = 60) -> str:
    """Join values for a message, which stays short whatever the input held."""
    names = [shortened(str(value), width) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def shortened(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
