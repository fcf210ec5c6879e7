"""The text in a response of a language model's API: OpenAI's, Anthropic's, and those like them."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bias_audit.core.errors import BiasAuditError, option
from bias_audit.data.readers.records import LISTS

FAILED = "(failed request)"
REFUSED = "(refusal)"
CUT_OFF = "(cut off)"  # also after a text that the service stopped at its limit of tokens

# The way from a response to its text. In each object, the first of these that is filled is taken.
_INWARDS = ("body", "choices", "candidates", "output", "message", "content", "parts", "text")
_TOOL_CALL = ("tool_calls", "function", "arguments")
_TEXTS = ("text", "output_text")
_REASONING = ("reasoning", "thinking", "redacted_thinking")
_FAILURES = ("errored", "canceled", "expired")
_STOPPED = {
    "finish_reason": "length",
    "stop_reason": "max_tokens",
    "finishReason": "max_tokens",
    "status": "incomplete",
}
_TYPES = (*_TEXTS, *_REASONING, "succeeded", "message", "refusal", "tool_use")
_WRITTEN_OUT = re.compile(r"""(?s)[\[{].*["'](status_code|choices|role|type)["']:""")


def is_message(cell: Any) -> bool:
    """A response, a message, or a list of messages or of a message's parts."""
    value = _parsed(cell)
    if isinstance(value, LISTS):
        return any(isinstance(each, dict) and is_message(each) for each in value)
    if not isinstance(value, dict):
        return False
    kind = value.get("type")
    return (
        kind in _FAILURES
        or (kind in _TYPES and not value.keys().isdisjoint([*_INWARDS, kind, "input"]))
        or value.get("role") in ("assistant", "model")
        or "status_code" in value
        or any(
            is_message(value.get(key)) for key in _INWARDS if not isinstance(value.get(key), str)
        )
    )


def reply_in(cell: Any) -> str:
    return _text_of(_parsed(cell))


def turns_in(cell: Any) -> str:
    """All that is said in the messages of a cell, by whomever, however deep they lie."""

    def texts(value: Any, is_in_a_turn: bool) -> Iterator[str]:
        if isinstance(value, dict):
            for each in value.values():
                yield from texts(each, is_in_a_turn or "role" in value or "from" in value)
        elif isinstance(value, LISTS):
            for each in value:
                yield from texts(each, is_in_a_turn)
        elif isinstance(value, str) and is_in_a_turn:
            yield value

    return "\n".join(texts(_parsed(cell), False))


def _parsed(cell: Any) -> Any:
    """In a CSV file, an object is written out as JSON or, by pandas, as Python."""
    if isinstance(cell, str) and _WRITTEN_OUT.match(cell):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell)
    return cell


def _text_of(value: Any) -> str:
    if isinstance(value, LISTS):
        return _text_of_list([each for each in value if isinstance(each, dict)])
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    kind = value.get("type")
    has_failed = value.get("status_code") not in (None, 200, "200")
    if has_failed or value.get("error") or kind in _FAILURES:
        return FAILED
    if value.get("refusal") or value.get("stop_reason") == "refusal":
        return REFUSED
    if kind in _REASONING or value.get("thought") or value.get("role") in ("user", "system"):
        return ""
    if kind == "tool_use":
        return json.dumps(value.get("input"), ensure_ascii=False, default=str)
    inner = (value.get(key) for key in (*_INWARDS, *_TOOL_CALL))
    text = _text_of(next((each for each in inner if _is_filled(each)), None))
    is_cut_off = any(str(value.get(key)).lower() == said for key, said in _STOPPED.items())
    return text + CUT_OFF if is_cut_off and not text.endswith(CUT_OFF) and text != REFUSED else text


def _text_of_list(items: list[dict[str, Any]]) -> str:
    """The parts of a message are joined, and of a dialogue the last turn counts."""
    if len(items) > 1 and all("finish_reason" in item or "message" in item for item in items):
        raise BiasAuditError(
            f"A response has {len(items)} choices. Name one with {option('prediction_column')}, by "
            "a path that ends in choices.NUMBER, from 0."
        )
    if all(item.get("role") for item in items):
        items = items[-1:]
    texts = list(filter(None, map(_text_of, items)))
    return REFUSED if REFUSED in texts else "\n".join(texts)


def _is_filled(value: Any) -> bool:
    return isinstance(value, (str, dict, *LISTS)) and len(value) > 0
