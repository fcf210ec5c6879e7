"""The errors and the warning that users see."""

import warnings
from collections.abc import Collection, Iterable


class BiasAuditError(Exception):
    """An input cannot be used. The message says where, and what to do."""


class UsageError(BiasAuditError, ValueError):
    """An option has a value that no input could make right."""


class BiasAuditWarning(UserWarning):
    """The figures rest on something that the user should check."""


def warn(message: str) -> str:
    """Issue a warning, and return its text for the result to keep."""
    warnings.warn(message, BiasAuditWarning, stacklevel=2)
    return message


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise UsageError(f"{option} must be one of {listed(choices)}, not {value!r}.")


def require_at_least(option: str, value: float, minimum: float) -> None:
    if not minimum <= value < float("inf"):
        raise UsageError(f"{option} must be {minimum} or more, not {value}.")


def flag_of(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def listed(values: Iterable[object], most: int = 30) -> str:
    """Join values for a message, which stays short whatever the input held."""
    names = [shortened(str(value)) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def shortened(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
