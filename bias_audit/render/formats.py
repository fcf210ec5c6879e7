"""The formats that a result, its methods and its figures can be written in."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from bias_audit.core.errors import UsageError, listed

if TYPE_CHECKING:
    from bias_audit.core.files import PathLike

FORMATS = ("text", "markdown", "latex", "csv", "json")
PAGE = "html"  # only for the results that have a page
METHODS_FORMATS = ("text", "markdown", "latex", "bibtex")
_FIGURE_FORMATS = ("png", "svg", "pdf")

_ENDINGS = {
    "md": "markdown",
    "tex": "latex",
    "csv": "csv",
    "json": "json",
    "html": PAGE,
    "htm": PAGE,
}
_METHODS_ENDINGS = {"md": "markdown", "tex": "latex", "bib": "bibtex"}


def format_of(path: PathLike) -> str:
    return _ENDINGS.get(_ending(path), "text")


def methods_format_of(path: PathLike) -> str:
    return _METHODS_ENDINGS.get(_ending(path), "text")


def figure_format_of(path: PathLike) -> str:
    if _ending(path) not in _FIGURE_FORMATS:
        raise UsageError(f"{path}: a figure's file must end in one of {listed(_FIGURE_FORMATS)}.")
    return _ending(path)


def _ending(path: PathLike) -> str:
    return Path(path).suffix.lower().lstrip(".")
