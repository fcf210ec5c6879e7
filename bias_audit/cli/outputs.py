"""Where a result goes: standard output, and the files that were asked for."""

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from bias_audit.cli.ending import tell
from bias_audit.core.errors import BiasAuditError, UsageError
from bias_audit.core.files import check_outputs
from bias_audit.core.options import Keyword, Option
from bias_audit.render.data_files import writer_for
from bias_audit.render.result import FORMATS, PAGE, Result, figure_format_of, format_of

OUTPUT = "Output"

_EXTRAS = {
    "pairs": Option(
        "--pairs FILE", "Write a row for each pair, as .csv, .tsv, .jsonl or .parquet."
    ),
    "plot": Option("--plot FILE", "Draw the figures, as .png, .svg or .pdf."),
    "figure": Option(
        "--figure NAME",
        "Draw just this figure, a column wide: its number, or some words of its title.",
    ),
    "methods": Option(
        "--methods FILE",
        "Write what was done, with references, as .txt, .md, .tex or .bib; repeatable.",
        many=True,
    ),
}


def output_keywords(outputs: Collection[str], is_o_taken: bool) -> list[Keyword]:
    formats = (*FORMATS, PAGE) if PAGE in outputs else FORMATS
    endings = f".md, .tex, .csv{', .json or .html' if PAGE in outputs else ' or .json'}"
    result = Option(
        "--result FILE" if is_o_taken else "-o --output FILE",
        f"Write the result here instead of printing it: as text, or as {endings}.",
    )
    format = Option("--format", "The format of the result.", default="from the ending of `result`")
    wanted = {*outputs, *(["figure"] if "plot" in outputs else [])}
    return [
        Keyword("result", str, None, result),
        Keyword("format", Literal[formats], None, format),
        *(Keyword(name, str, None, option) for name, option in _EXTRAS.items() if name in wanted),
    ]


class Outputs:
    """`also` are the files that the library's function writes itself."""

    def __init__(self, values: Mapping[str, Any], also: Sequence[str], has_page: bool) -> None:
        self._result = None if values["result"] == "-" else values["result"]
        self._format = values["format"] or format_of(self._result or "")
        self._pairs, self._plot, self._figure = map(values.get, ("pairs", "plot", "figure"))
        self._methods = values.get("methods", ())
        paths = (self._result, self._pairs, self._plot, *self._methods)
        self.of_result: list[str] = [path for path in paths if path is not None]
        self.paths = [*self.of_result, *also]
        if self._format == PAGE and not has_page:
            raise UsageError(
                f"This command writes no HTML page. Choose another name than {self._result}."
            )
        if self._pairs is not None:
            writer_for(self._pairs)
        if self._plot is not None:
            figure_format_of(self._plot)
        elif self._figure is not None:
            raise UsageError("--figure chooses what --plot draws, so add --plot FILE.")
        if "-" in (*self._methods, *also):
            raise UsageError("Only the result can go to standard output. Give a file for the -.")

    @property
    def draws(self) -> bool:
        return self._format == PAGE or self._plot is not None

    def check(self, inputs: Sequence[Path]) -> None:
        check_outputs(self.paths, inputs)

    def write(self, result: Result) -> None:
        if self._pairs is not None:
            result._save_pairs(self._pairs)
        self._write_result(result)
        for path in self._methods:
            result._save_methods(path)
        # Last, so that a mistyped --figure loses nothing else of a long run.
        if self._plot is not None:
            result.plot(self._plot, figure=self._figure)
        for path in self.paths:
            tell(f"Wrote {path}")

    def _write_result(self, result: Result) -> None:
        if self._result is not None:
            result.save(self._result, self._format)
        elif sys.stdout is None:
            raise BiasAuditError("Cannot write the result: standard output is closed.")
        elif self._format == "text":
            # On one terminal, the warnings have just gone by.
            is_one_terminal = sys.stdout.isatty() and sys.stderr.isatty()
            _print(result._text(with_notes=not is_one_terminal, colour=_wants_colour()))
        else:
            _print(result.render(self._format))


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return is_terminal or os.environ.get("FORCE_COLOR", "") not in ("", "0")


def _print(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise BiasAuditError(f"Cannot write the result: {error.strerror}.") from error
