"""The options that say how to read a corpus, each for all files or aimed at one as FILE:VALUE."""

from collections.abc import Sequence
from os.path import realpath
from pathlib import Path
from typing import Annotated, NamedTuple

from bias_audit.cli.old_options import Option, Texts, under_heading
from bias_audit.core.errors import UsageError, flag_of


@under_heading("Reading a corpus (FILE:VALUE sets an option for that file alone)")
class Reading(NamedTuple):
    premise_column: Annotated[
        Texts,
        Option(
            "--premise-column NAME",
            "The column of first sentences. Repeat it to join several. "
            "[default: found by its usual names]",
        ),
    ]
    hypothesis_column: Annotated[
        Texts,
        Option(
            "--hypothesis-column NAME",
            "The column of second sentences. Write a nested field as a.b or a.0.",
        ),
    ]
    label_column: Annotated[Texts, Option("--label-column NAME", "The column of gold labels.")]
    label_names: Annotated[
        Texts,
        Option(
            "--label-names NAMES",
            "The labels that the integers stand for, in order (not_paraphrase,paraphrase), or "
            "what other spellings mean (yes=entailment).",
        ),
    ]
    encoding: Annotated[
        Texts, Option("--encoding NAME", "The file's text encoding. [default: utf-8]")
    ]
    input_format: Annotated[
        Texts,
        Option(
            "--input-format FORM",
            "jsonl, json, csv, tsv, tsv-quoted, tsv-literal, parquet, arrow, xlsx (any workbook), "
            "xml or infersent. [default: told from the content]",
        ),
    ]
    pretokenized: Annotated[
        bool,
        Option(
            "--pretokenized",
            "The text is tokenised already, so split it on white space only. This holds for all "
            "files.",
        ),
    ]


class Aimed(NamedTuple):
    """The values of one reading option, among the names of all of a command's corpora."""

    keyword: str
    values: Texts
    names: Sequence[str]

    def at(self, name: str | None) -> list[str]:
        """What is aimed at this file; for None, what is given for all files."""
        found = []
        for text in self.values:
            files, value = self._split(text)
            if name in files or (name is None and not files):
                found.append(value)
        return found

    def _split(self, text: str) -> tuple[list[str], str]:
        """The files that a text is aimed at, and its value. Either may have colons of its own."""
        for colon in reversed([i for i, character in enumerate(text) if i and character == ":"]):
            if files := self._called(text[:colon]):
                return files, text[colon + 1 :]
        return [], text

    def _called(self, target: str) -> list[str]:
        """The files with this path, or else with this name in any folder."""
        by_path = [name for name in self.names if realpath(name) == realpath(target)]
        return by_path or [name for name in self.names if target in ("*", Path(name).name)]

    def values_for(self, name: str | None) -> list[str]:
        """What is aimed at this file, else what is given for all."""
        return self.at(name) or self.at(None)

    def value_for(self, name: str | None) -> str | None:
        values = self.values_for(name)
        in_order = [value for value in values if "=" not in value]
        can_join = self.keyword == "label_names" and len(in_order) <= 1
        if len(values) > 1 and not can_join:
            flag = flag_of(self.keyword)
            raise UsageError(
                f"{flag} is given twice for one input. Say which file each is for, as in "
                f"{flag} FILE:{values[0]}."
            )
        return ",".join(values) or None
