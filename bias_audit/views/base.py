"""What every view has: its own tables and keys, and around them what all results share."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from bias_audit import __version__
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.parts import warnings_about_parts
from bias_audit.errors import UsageError, shortened
from bias_audit.output.blocks import Block, Examples, Heading, Page
from bias_audit.output.charts import Chart
from bias_audit.output.numbers import count

if TYPE_CHECKING:
    import pandas as pd


class View(ABC):
    """One finding as readers and programs get it. `Result` is its public face."""

    corpus: Corpus

    @property
    @abstractmethod
    def analysis(self) -> str:
        """The command's name."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The options that change a figure."""

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """The analysis's own JSON keys."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """What a reader sees."""

    @abstractmethod
    def records(self) -> list[dict[str, Any]]:
        """The main table, unrounded, for CSV and frames."""

    @abstractmethod
    def charts(self) -> list[Chart]: ...

    @property
    def split_corpus(self) -> Corpus:
        """The corpus that `by` splits."""
        return self.corpus

    def record_columns(self) -> list[str]:
        return list(dict.fromkeys(key for record in self.records() for key in record))

    def pair_columns(self) -> dict[str, Any]:
        return {}

    def pair_blocks(self) -> Iterator[pd.DataFrame]:
        """A row for each pair, in one or more pieces."""
        yield self.corpus.to_frame().assign(**self.pair_columns())

    def warnings(self) -> Sequence[str]:
        return ()

    def other_corpora(self) -> Sequence[Corpus]:
        """Those that the figures rest on beside `corpus`."""
        return ()

    def part_blocks(self, parts: Mapping[str, Any]) -> list[Block]:
        blocks: list[Block] = []
        for name, part in parts.items():
            blocks.append(Heading(f"Part: {shortened(name)}"))
            blocks += [block for block in part.blocks() if not isinstance(block, Examples)]
        return blocks

    def page(self, parts: Mapping[str, Any], by: str | None) -> Page:
        raise UsageError(f"{self.analysis} has no HTML page. Choose another format.")


def corpora_of(view: View) -> list[Corpus]:
    return [view.corpus, *view.other_corpora()]


def signature_of(view: View, by: str | None = None) -> str:
    settings: dict[str, Any] = view.settings() | {"by": by}
    for source in (source for corpus in corpora_of(view) for source in corpus.rows.sources):
        for name, value in source.settings.items():
            settings[name] = list(dict.fromkeys([*settings.get(name, ()), value]))
    settings["tokens"] = "pretokenized" if view.corpus.pretokenized else "treebank"
    entries = (f"{name}:{_setting(v)}" for name, v in settings.items() if v not in (None, []))
    return " ".join([view.analysis, *entries, f"version:{__version__}"])


def short_name(view: View, by: str | None = None) -> str:
    """Such as `report-3fa2`. It tells one run from another, and outlasts a new version."""
    settings = signature_of(view, by).rpartition(" version:")[0]
    run = f"{PurePath(view.corpus.name).name} {len(view.corpus)} {settings}"
    return f"{view.analysis}-{hashlib.sha256(ascii(run).encode()).hexdigest()[:4]}"


def warnings_of(view: View, by: str | None = None) -> list[str]:
    of_corpora = (warning for corpus in corpora_of(view) for warning in corpus.warnings)
    of_parts = warnings_about_parts(view.split_corpus, by)
    return list(dict.fromkeys([*of_corpora, *of_parts, *view.warnings()]))


def json_of(view: View, by: str | None = None) -> dict[str, Any]:
    return {
        "analysis": view.analysis,
        "signature": signature_of(view, by),
        "corpus": view.corpus.summary(),
        "warnings": warnings_of(view, by),
        **view.figures(),
    }


def describe(corpus: Corpus) -> str:
    columns = dict.fromkeys(
        ", ".join([source.columns.premise, *(source.wide_columns or source.columns[1:])])
        for source in corpus.rows.used_sources()
    )
    return (
        f"{count(len(corpus), 'pair')} from {count(corpus.rows.count_in_files(), 'row')}; "
        f"skipped: {corpus.rows.describe_skipped() or 'none'}. Columns: {'; '.join(columns)}."
    )


def _setting(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ",".join(map(_setting, value)) if isinstance(value, list | tuple) else str(value)
