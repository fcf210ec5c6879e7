"""Read a user's prompt, and say what is wrong with a faulty one."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bias_audit.core.errors import BiasAuditError, UsageError, listed, option, shortened
from bias_audit.core.files import PathLike
from bias_audit.data.readers.label_names import KNOWN_LABELS, usual_label
from bias_audit.data.readers.streams import Stream
from bias_audit.data.schemes import OTHER_TASK, SIDES, scheme_of, spelling
from bias_audit.models.prompted.prompts import BUILT_IN, Prompt

PromptLike = PathLike | Mapping[str, Any] | Prompt

_FORM = (
    'A prompt file is TOML: template = "...", with {premise} and {hypothesis} in it, then a line '
    '[answers], and a line LABEL = "ANSWER" for each label.'
)
# A result's JSON adds `as_sent`, and its prompt can be given back as it stands.
_KEYS = ("template", "answers", "chat", "as_sent")
# Double braces are those of Jinja, in which lm-evaluation-harness has its prompts.
_PLACEHOLDER = re.compile(r"\{\{ *(\w+ ?\d?) *\}\}|\{ *(\w+ ?\d?) *\}")
_SIDE_OF = {
    **dict.fromkeys(("premise", "evidence", "sentence1", "question1"), "premise"),
    **dict.fromkeys(("hypothesis", "claim", "sentence2", "question2"), "hypothesis"),
}


def read_prompt(source: PromptLike) -> Prompt:
    """From a TOML or JSON file, the name of a built-in prompt, or a dict like a file's."""
    if isinstance(source, Prompt):
        return source
    if isinstance(source, Mapping):
        return _checked("given as a dict", source, ())
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"{option('prompt')} takes one file, name or dict. For each further prompt, call the "
            "model's with_prompt()."
        )
    name, path = os.fspath(source), Path(source)
    if not os.path.isfile(path) and name.lower() in BUILT_IN:  # noqa: PTH113 (it never raises)
        return BUILT_IN[name.lower()]
    if not os.path.lexists(path):
        raise BiasAuditError(
            f"{shortened(name, 100)}: no such file. {option('prompt')} takes a prompt file, or "
            f"one of {listed(BUILT_IN)}."
        )
    return _checked(name, _parsed(name), (path.absolute(),))


def _parsed(name: str) -> dict[str, Any]:
    text = "\n".join(line.rstrip("\r\n") for line in Stream.of_file(Path(name)).lines())

    def once_each(entries: list[tuple[str, Any]]) -> dict[str, Any]:
        _require_distinct(name, [key for key, _ in entries], "has the key")
        return dict(entries)

    try:
        if re.match(r'\s*\{\s*"', text):
            return json.loads(text, object_pairs_hook=once_each)
        return tomllib.loads(text)
    except ValueError as error:
        raise BiasAuditError(f"Cannot read the prompt {name}: {error}. {_FORM}") from error


def _checked(name: str, given: Mapping[str, Any], paths: tuple[Path, ...]) -> Prompt:
    keys = [str(key).lower() for key in given]
    _require_distinct(name, keys, "has the key")
    fields = dict(zip(keys, given.values(), strict=True))
    if unknown := [key for key in fields if key not in _KEYS]:
        raise _fault(name, f"has the unknown key {unknown[0]!r}. {_FORM}")
    template, answers, chat = (
        fields.get("template"),
        fields.get("answers"),
        fields.get("chat", True),
    )
    if not isinstance(answers, Mapping) or len(answers) < 2:
        raise _fault(name, f"needs answers for two labels or more. {_FORM}")
    if not isinstance(template, str):
        raise _fault(name, f"has no template before its answers. {_FORM}")
    if not isinstance(chat, bool):
        raise _fault(name, f"has chat = {chat!r}. Write true or false, with no quotes.")
    return Prompt(name, _template(name, template), _answers(name, answers), chat, paths)


def _template(name: str, written: str) -> str:
    """With each placeholder in its usual form. Braces around anything but a word are text."""

    def usual(match: re.Match[str]) -> str:
        side = _SIDE_OF.get(spelling(match[1] or match[2]))
        if side is None:
            raise _fault(name, f"has {match[0]}. Use only {{premise}} and {{hypothesis}}.")
        return f"{{{side}}}"

    template = _PLACEHOLDER.sub(usual, written).strip()
    for side in SIDES:
        if f"{{{side}}}" not in template:
            raise _fault(name, f"has no {{{side}}}. Put it where that sentence should stand.")
    return template


def _answers(name: str, written: Mapping[Any, Any]) -> dict[str, str]:
    for label, answer in written.items():
        if not isinstance(answer, str) or not answer.strip():
            raise _fault(
                name,
                f"has {label} = {shortened(repr(answer))} among its answers. An answer is one text "
                "in quotes, and other settings go above [answers].",
            )
    labels = _labels(name, [str(label).strip() for label in written])
    answers = [answer.strip() for answer in written.values()]
    _require_distinct(name, list(map(spelling, labels)), "answers for the label")
    _require_distinct(name, answers, "has the answer")
    by_label = dict(zip(labels, answers, strict=True))
    return {label: by_label[label] for label in scheme_of(labels).labels if label in by_label}


def _labels(name: str, written: list[str]) -> list[str]:
    """Those of a known task in their usual spelling, and a task's own as they were written."""
    known = [label for label in map(usual_label, written) if label and label in KNOWN_LABELS]
    if len(known) <= len(written) / 2:  # such as `neutral` beside `positive` and `negative`
        return written
    if len(known) < len(written) or scheme_of(known).task == OTHER_TASK:
        raise _fault(
            name,
            f"has the labels {listed(written)}, which are not all of one task. Check their "
            f"spelling: the known labels are {listed(KNOWN_LABELS)}.",
        )
    return known


def _require_distinct(name: str, values: list[str], has: str) -> None:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise _fault(name, f"{has} {repeated[0]!r} twice. Change or remove one of the two.")


def _fault(name: str, fault: str) -> BiasAuditError:
    return BiasAuditError(f"The prompt {name} {fault}")
