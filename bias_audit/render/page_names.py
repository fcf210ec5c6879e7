"""A page is for sharing, so it names each input without the folders above it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from bias_audit.render.blocks import Block, Example, Page

Shown = TypeVar("Shown", bound=Page | list[Block])

_SEPARATOR = r"[/\\]+(?:\.[/\\]+)*"
_CUT = "..."  # ends a path that was too long for its sentence


def without_folders(page: Shown, inputs: Iterable[Path]) -> Shown:
    """The page with `runs/a/dev.csv` as `dev.csv`, wherever it stands but in an example's text.

    Paths that end in one name are numbered, in the order in which the page first has them.
    """
    files = set(inputs)
    # A model or a dataset is named by a folder, and what was read are the files inside it.
    paths = {each for file in files for each in (file, *file.parents) if each.name}
    if not paths:
        return page
    pattern = _pattern_for(paths)
    spellings: list[str] = []

    def collect(text: str) -> str:
        spellings.extend(found["path"] for found in pattern.finditer(text) if not found["cut"])
        return text

    _with_strings(page, collect)
    names = _names_apart(spellings, paths)

    def name_of(found: re.Match[str]) -> str:
        if not found["cut"]:
            return names[_absolute(found["path"])]
        start = os.path.normpath(found[0].removesuffix(_CUT))
        meant = [file for file in files if start in os.path.normpath(file)]
        return names.get(_absolute(meant[0]), meant[0].name) if len(meant) == 1 else _CUT

    renamed: Shown = _with_strings(page, lambda text: pattern.sub(name_of, text))
    return renamed


def _pattern_for(paths: Iterable[Path]) -> re.Pattern[str]:
    """However a user spelt a path, that spelling is an ending of its absolute form."""
    endings = set()
    for path in paths:
        root, *parts = map(re.escape, path.parts)
        endings.add(f"(?:{root}|{re.escape(Path(path.anchor).as_posix())}){_SEPARATOR.join(parts)}")
        endings |= {_SEPARATOR.join(parts[start:]) for start in range(len(parts) - 1)}
    longest_first = "|".join(sorted(endings, key=len, reverse=True))
    return re.compile(
        rf"(?<![\w.-])(?P<path>(?:\.{_SEPARATOR})?(?:{longest_first}))(?![\w-]|\.\w)"
        rf"(?P<cut>(?:{_SEPARATOR}[^/\\]*?)?{re.escape(_CUT)})?"
    )


def _names_apart(spellings: Iterable[str], inputs: Iterable[Path]) -> dict[Path, str]:
    named = list(dict.fromkeys(map(_absolute, spellings)))
    # An input in the working folder is on the page under its bare name, so it takes number 1.
    here = [path for path in set(map(_absolute, inputs)) if path.parent == Path.cwd()]
    everyone = list(dict.fromkeys([*here, *named]))
    names = {}
    for path in named:
        alike = [other for other in everyone if other.name == path.name]
        names[path] = path.name if len(alike) == 1 else f"{path.name} ({alike.index(path) + 1})"
    return names


def _absolute(path: str | Path) -> Path:
    return Path(os.path.normpath(Path(path).absolute()))


def _with_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a page, block or chart with each of its strings changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Example):
        return replace(value, about=change(value.about))
    if is_dataclass(value) and not isinstance(value, type):
        own = {each.name: getattr(value, each.name) for each in fields(value)}
        return replace(value, **{name: _with_strings(own[name], change) for name in own})
    if isinstance(value, Mapping):
        return {change(key): _with_strings(each, change) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_with_strings(each, change) for each in value)
    return value
