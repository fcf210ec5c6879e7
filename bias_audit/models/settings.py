"""Which of a model's settings go into a signature."""

from collections.abc import Mapping
from typing import Any

_NOT_IN_SIGNATURE = ("assumed", "prompt", "prompts_too_long")  # findings, or too long to quote


def signed_settings(prefix: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Each under a name such as `model1.dtype`."""
    return {f"{prefix}.{k}": value for k, value in settings.items() if k not in _NOT_IN_SIGNATURE}
