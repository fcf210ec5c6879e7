"""What all results share: tables in each format, the signature, the pairs and the figure."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from bias_audit import __version__
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.reading import describe_skipped
from bias_audit.errors import UsageError, require_choice, shortened
from bias_audit.files import PathLike, check_outputs, replacing
from bias_audit.output import data_files
from bias_audit.output.blocks import (
    Block,
    Examples,
    Heading,
    Note,
    Paragraph,
    Signature,
    tidied,
)
from bias_audit.output.charts import Chart
from bias_audit.output.numbers import count

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FORMATS = ("text", "markdown", "latex", "csv", "json")


class Findings(ABC):
    """What one analysis found. `Result` is its public face."""

    analysis: ClassVar[str]
    title: ClassVar[str]
    corpus: Corpus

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

    def record_columns(self) -> list[str]:
        return list(dict.fromkeys(key for record in self.records() for key in record))

    def pair_columns(self) -> dict[str, Any]:
        return {}

    def pairs(self) -> pd.DataFrame:
        return self.corpus.to_frame().assign(**self.pair_columns())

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

    def page(self, result: Result, parts: Mapping[str, Any]) -> str:
        raise UsageError(f"{self.analysis} has no HTML page. `report` writes one.")


class Result:
    """The outcome of an audit, a probe or a training run. Print it, or take it as data."""

    def __init__(
        self, findings: Findings, parts: Mapping[str, Findings] | None = None, by: str | None = None
    ) -> None:
        self._findings, self._parts, self._by = findings, dict(parts or {}), by

    @property
    def signature(self) -> str:
        """Every setting that changes a figure, and the version: quote it with the figures."""
        corpus = self._findings.corpus
        settings: dict[str, Any] = self._findings.settings() | {"by": self._by}
        for source in (source for each in self._corpora() for source in each.rows.sources):
            for name, value in source.settings.items():
                settings[name] = list(dict.fromkeys([*settings.get(name, ()), value]))
        settings["tokens"] = "pretokenized" if corpus.pretokenized else "treebank"
        entries = (f"{name}:{_setting(v)}" for name, v in settings.items() if v not in (None, []))
        return " ".join([self._findings.analysis, *entries, f"version:{__version__}"])

    @property
    def warnings(self) -> list[str]:
        of_corpora = (warning for corpus in self._corpora() for warning in corpus.warnings)
        return list(dict.fromkeys([*of_corpora, *self._findings.warnings()]))

    @property
    def parts(self) -> dict[str, Result]:
        """With `by`, the result for each value of that column."""
        return {name: Result(part) for name, part in self._parts.items()}

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each pair, with its place in the source and what was found in it."""
        return self._findings.pairs()

    def to_dict(self) -> dict[str, Any]:
        whole = {
            "analysis": self._findings.analysis,
            "signature": self.signature,
            "corpus": self._findings.corpus.summary(),
            "warnings": self.warnings,
            **self._findings.figures(),
        }
        if self._by is not None:
            whole["parts"] = [{"name": name, **part.to_dict()} for name, part in self.parts.items()]
        return whole

    def to_frame(self) -> pd.DataFrame:
        """The main table, unrounded."""
        import pandas as pd

        records, columns = self._table()
        return pd.DataFrame(records, columns=columns)

    def render(self, format: str = "text") -> str:
        """As `text`, `markdown`, `latex`, `csv` or `json`; a report also as `html`."""
        require_choice("--format", format, (*FORMATS, "html"))
        if format == "json":
            return json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n"
        if format == "csv":
            return data_files.csv_text(*self._table())
        if format == "html":
            return self._findings.page(self, self._parts)
        return import_module(f"bias_audit.output.{format}").render(self._blocks())

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write `render(format)`. By default the file's ending picks the format."""
        self._check_output(path)
        text = self.render(format or format_of(path))
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")

    def plot(self, path: PathLike | None = None) -> Figure:
        """Draw the figure and, given a path, save it as PNG, SVG or PDF."""
        from bias_audit.output import drawing

        self._check_output(path)
        figure = drawing.draw(self._findings.charts())
        if path is not None:
            drawing.save(figure, path)
        return figure

    def __repr__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_html_(self) -> str:
        from bias_audit.output import markup

        # These classes keep a notebook from reading dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{markup.render(self._blocks())}</div>'

    def _corpora(self) -> list[Corpus]:
        return [self._findings.corpus, *self._findings.other_corpora()]

    def _check_output(self, path: PathLike | None) -> None:
        check_outputs([path], [each for corpus in self._corpora() for each in corpus.paths])

    def _text_without_notes(self) -> str:
        from bias_audit.output import text

        return text.render([block for block in self._blocks() if not isinstance(block, Note)])

    def _table(self) -> tuple[list[dict[str, Any]], list[str]]:
        records, columns = self._findings.records(), self._findings.record_columns()
        if self._by is None:
            return records, columns
        for name, part in self._parts.items():
            records += [{"part": name, **record} for record in part.records()]
        return records, ["part", *columns]

    def _blocks(self) -> list[Block]:
        findings = self._findings
        return tidied(
            [
                Heading(f"{findings.title}: {findings.corpus.name}", level=1),
                Paragraph(describe(findings.corpus)),
                *map(Note, self.warnings),
                *findings.blocks(),
                *(findings.part_blocks(self._parts) if self._parts else ()),
                Signature(self.signature),
            ]
        )


def describe(corpus: Corpus) -> str:
    skipped = describe_skipped(corpus.rows.skipped())
    columns = dict.fromkeys(", ".join(source.columns) for source in corpus.rows.used_sources())
    return (
        f"{count(len(corpus), 'pair')} from {count(len(corpus.rows), 'row')}; "
        f"skipped: {skipped or 'none'}. Columns: {'; '.join(columns)}."
    )


def format_of(path: PathLike) -> str:
    endings = {"md": "markdown", "tex": "latex", "csv": "csv", "json": "json"}
    endings |= {"html": "html", "htm": "html"}
    return endings.get(str(path).rpartition(".")[2].lower(), "text")


def _setting(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ",".join(map(_setting, value)) if isinstance(value, list | tuple) else str(value)
