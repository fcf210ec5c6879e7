"""Say in a user's words what went wrong while a Hugging Face model ran."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from bias_audit.core.errors import BiasAuditError, option, shortened, warn
from bias_audit.data.arrays import Floats
from bias_audit.models.device import memory_explained

MODEL_ERRORS = (RuntimeError, ValueError, LookupError, TypeError, AttributeError, AssertionError)
_MANY_UNREADABLE = 0.1  # of the pairs


@contextmanager
def failure_explained(name: str, length: int) -> Iterator[None]:
    try:
        with hf_memory_explained():
            yield
    except MODEL_ERRORS as error:
        raise BiasAuditError(
            f"{name} fails on a pair of {length:,} tokens ({one_line(error)}). Check that its "
            "tokenizer is the one it was trained with, and that model_max_length in its "
            "tokenizer_config.json is right."
        ) from error


def require_finite(name: str, logits: Floats, dtype: str) -> None:
    if not np.isfinite(logits).all():
        remedy = "Check its weights" if dtype == "float32" else f"Try {option('dtype', 'float32')}"
        raise BiasAuditError(f"{name} gives logits that are not finite. {remedy}.")


def check_readable(name: str, unreadable: int, pairs: int) -> list[str]:
    """An English model would otherwise be scored on Chinese pairs that all look alike to it."""
    if unreadable <= _MANY_UNREADABLE * pairs:
        return []
    message = (
        f"For {unreadable:,} of {pairs:,} pairs, {name} was given text that is not in its "
        "vocabulary, and saw only a mark for an unknown token. Check that it knows their language."
    )
    return [warn(message)]


def hf_memory_explained() -> AbstractContextManager[None]:
    return memory_explained(f"try {option('dtype', 'bfloat16')}")


def one_line(error: Exception) -> str:
    return shortened(" ".join(str(error).split()), 200)
