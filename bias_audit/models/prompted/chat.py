"""A prompt as the user's turn of a chat, followed by all that precedes the final answer.

A chat template's own start of a reply may open a block of reasoning, or stop before the name of a
channel. How it writes a finished reply shows what is missing.
"""

import re
from collections.abc import Callable
from typing import Any

import jinja2

from bias_audit.core.errors import BiasAuditError
from bias_audit.models.huggingface.running import one_line

_QUESTION, _REASONING, _ANSWER = "\ue000", "\ue001", "\ue002"  # in no template's own text
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
# Such as `<think>`, `[THINK]` and `<seed:think>`. A slash after the bracket makes the closing tag.
_OPENING_TAG = r"[<\[◁](?:\w+:)?(?i:think|thought|reason)(?i:ing)?[>\]▷]"
_CLOSING_TAG = r"[<\[◁]\|?(?i:/|end)[\w:|]+[>\]▷]|<\w+\|>"  # or `<|END_THINKING|>`, or `<channel|>`
_LEFT_OPEN = re.compile(rf"({_OPENING_TAG})(\n?)(?!.*(?:{_CLOSING_TAG}))", re.DOTALL)


def in_chat(name: str, tokenizer: Any, prompt: str, sure_start: Callable[[str], str]) -> str:
    """`sure_start` gives the text with which the model would surely go on from another."""
    try:
        before, reply = _up_to_the_answer(name, tokenizer)
    except (jinja2.TemplateError, TypeError, ValueError) as error:
        raise _unusable(name, f"fails ({one_line(error)})") from error
    if opened := _LEFT_OPEN.search(reply):
        reply += _closing(*opened.groups())
    elif (tag := _tag_asked_for(before)) and _closing(tag) not in reply:
        reply += tag + _closing(tag)

    # Some models open a block unasked.
    start = sure_start(before + prompt + reply)
    if opened := re.match(rf"\s*({_OPENING_TAG})(\n?)", start):
        reply += opened[0] + _closing(*opened.groups())
    elif markup := _leading_markup(start, tokenizer):
        raise _unusable(name, f"does not show where the answer follows the model's {markup}")
    return before + prompt + reply


def _up_to_the_answer(name: str, tokenizer: Any) -> tuple[str, str]:
    """What the template writes before the user's text, and between that and the final answer."""
    in_parts = _QUESTION not in _rendered(tokenizer, False)  # as a model of images may want it
    before, question, started = _rendered(tokenizer, in_parts).partition(_QUESTION)
    if not question:
        raise _unusable(name, "leaves the prompt out")

    def finished(**reasoning: str) -> str | None:
        text = _rendered(tokenizer, in_parts, reasoning).partition(_QUESTION)[2]
        return text.partition(_ANSWER)[0] if _ANSWER in text else None

    plain = finished()
    if plain is not None and plain.startswith(started):
        return before, plain
    if plain is None or plain.split() == started.split():
        return before, started
    # The reply starts with something that a finished one lacks: a block, open or closed.
    reasoned = finished(**dict.fromkeys(_REASONING_KEYS, _REASONING)) or ""
    if end := reasoned.partition(_REASONING)[2]:
        return before, started if started.rstrip().endswith(end.strip()) else started + end
    if not (_LEFT_OPEN.search(started) or re.search(rf"({_CLOSING_TAG})\s*$", started)):
        raise _unusable(name, "does not show where the final answer starts")
    return before, started


def _rendered(tokenizer: Any, in_parts: bool, reply: dict[str, str] | None = None) -> str:
    """The user's turn and the start of a reply, or else a finished reply with these fields."""

    def turn(role: str, text: str) -> dict[str, Any]:
        return {"role": role, "content": [{"type": "text", "text": text}] if in_parts else text}

    turns = [turn("user", _QUESTION)]
    if reply is not None:
        turns.append(turn("assistant", _ANSWER) | reply)
    # The answer is scored at once, so a model that can think first is told not to.
    return tokenizer.apply_chat_template(
        turns, tokenize=False, add_generation_prompt=reply is None, enable_thinking=False
    )


def _tag_asked_for(system_prompt: str) -> str | None:
    """The tag of a block that the template's instructions show, as those of Magistral do."""
    tags = re.findall(_OPENING_TAG, system_prompt)
    return next((tag for tag in tags if _closing(tag) in system_prompt), None)


def _closing(tag: str, space: str = "") -> str:
    """A tag on a line of its own is closed as DeepSeek and Qwen close an empty block."""
    return f"{space}{tag[0]}/{tag[1:]}{space * 2}"


def _leading_markup(text: str, tokenizer: Any) -> str | None:
    tokens = (token.content for token in tokenizer.added_tokens_decoder.values())
    markup = (each for each in tokens if each.endswith((">", "]")))
    return next((each for each in markup if text.lstrip().startswith(each)), None)


def _unusable(name: str, fault: str) -> BiasAuditError:
    return BiasAuditError(
        f"The chat template of {name} {fault}. To do without it, give a prompt file with "
        "chat = false, whose template holds all that should precede the answer."
    )
