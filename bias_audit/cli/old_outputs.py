"""Where a result goes: standard output, and the files that were asked for."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from bias_audit.cli.ending import tell
from bias_audit.cli.old_options import Option, Texts, under_heading
from bias_audit.core.errors import BiasAuditError, UsageError
from bias_audit.render.formats import FORMATS, PAGE, figure_format_of, format_of

if TYPE_CHECKING:
    from bias_audit.render.result import Result

_FORMAT_HELP = "[default: text, or from the ending of -o]"

PrintedFormat = Annotated[str | None, Option("--format", "[default: text]", choices=FORMATS)]
Format = Annotated[str | None, Option("--format", _FORMAT_HELP, choices=FORMATS)]
FormatOrPage = Annotated[str | None, Option("--format", _FORMAT_HELP, choices=(*FORMATS, PAGE))]
Overwrite = Annotated[bool, Option("--overwrite", "Replace splits that the folder has already.")]


@under_heading("For a paper")
class ForPaper(NamedTuple):
    plot: Annotated[
        str | None, Option("--plot FILE", "Draw the figures, as .png, .svg or .pdf.")
    ] = None
    figure: Annotated[
        str | None,
        Option(
            "--figure NAME",
            "Draw just this figure, a column wide: its number, or some words of its title.",
        ),
    ] = None
    methods: Annotated[
        Texts,
        Option(
            "--methods FILE",
            "Write what was done, with references, as .txt, .md, .tex or .bib; repeatable.",
        ),
    ] = ()

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.plot, *self.methods) if path is not None]


class Files(NamedTuple):
    output: Annotated[str | None, Option("-o --output FILE", "Write the result here.")] = None
    pairs: Annotated[
        str | None,
        Option("--pairs FILE", "Write a row for each pair, as .csv, .tsv, .jsonl or .parquet."),
    ] = None
    for_paper: ForPaper = ForPaper()


class Outputs:
    """`also` are the files that the library's function writes itself."""

    def __init__(
        self,
        format: str | None,
        files: Files,
        also: Sequence[str | None] = (),
        has_page: bool = False,
    ) -> None:
        from bias_audit.render.data_files import writer_for

        self.files = files._replace(output=None) if files.output == "-" else files
        self.format = format or format_of(self.files.output or "")
        paths = (self.files.output, files.pairs, *files.for_paper.paths, *also)
        self.paths = [path for path in paths if path is not None]
        if self.format == PAGE and not has_page:
            raise UsageError(
                f"This command writes no HTML page. Choose another name than {files.output}."
            )
        if files.pairs is not None:
            writer_for(files.pairs)
        if files.for_paper.plot is not None:
            figure_format_of(files.for_paper.plot)
        elif files.for_paper.figure is not None:
            raise UsageError("--figure chooses what --plot draws, so add --plot FILE.")
        if "-" in files.for_paper.methods:
            raise UsageError("The result goes to standard output, so give --methods a file.")

    def check(self, inputs: Sequence[Path]) -> None:
        from bias_audit.core.files import check_outputs

        check_outputs(self.paths, inputs)

    def write(self, result: "Result") -> None:
        plot, figure, methods = self.files.for_paper
        if self.files.pairs is not None:
            result._save_pairs(self.files.pairs)
        self._write_result(result)
        for path in methods:
            result._save_methods(path)
        # Last, so that a mistyped --figure loses nothing else of a long run.
        if plot is not None:
            result.plot(plot, figure=figure)
        for path in self.paths:
            tell(f"Wrote {path}")

    def _write_result(self, result: "Result") -> None:
        if self.files.output is not None:
            result.save(self.files.output, self.format)
        elif sys.stdout is None:
            raise BiasAuditError("Cannot write the result: standard output is closed.")
        elif self.format == "text":
            # On one terminal, the warnings have just gone by.
            is_one_terminal = sys.stdout.isatty() and sys.stderr.isatty()
            _print(result._text(with_notes=not is_one_terminal, colour=_wants_colour()))
        else:
            _print(result.render(self.format))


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
