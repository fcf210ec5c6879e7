"""The steps that every command takes around its call to the library."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from bias_audit.cli.old_options import given
from bias_audit.cli.old_outputs import Outputs
from bias_audit.cli.old_reading import Aimed, Reading
from bias_audit.core.errors import UsageError, aiming
from bias_audit.data.columns import joined_name
from bias_audit.data.corpus import Corpus, concatenate
from bias_audit.data.readers.label_names import LabelNames
from bias_audit.data.readers.opening import split_name
from bias_audit.data.readers.options import ColumnChoice, ReadOptions
from bias_audit.data.readers.reading import default_corpus, read_source
from bias_audit.render.result import Result

# Advice about one of several files must not change how the others are read.
_AIMED = ("premise_column", "hypothesis_column", "label_column", "encoding", "input_format")


class Run:
    """Reads a command's corpora, remembers every file that is read, and writes the result.

    `corpora` names all that the command will read as corpora, and `files` what else it reads.
    """

    def __init__(
        self,
        reading: Reading,
        outputs: Outputs,
        corpora: Sequence[str],
        files: Sequence[str | None] = (),
        by: str | None = None,
        require_labels: bool = True,
    ) -> None:
        self.require_labels = require_labels
        self.reading, self.outputs, self.corpora, self.by = reading, outputs, corpora, by
        names = [*corpora, *filter(None, files)]
        if names.count("-") > 1:
            raise UsageError("Standard input (-) can be read only once.")
        self.paths = [Path(split_name(name)[0]) for name in names if name != "-"]
        self._encodings = Aimed("encoding", reading.encoding, names)
        self._label_names = Aimed("label_names", reading.label_names, corpora)
        self._shared_names = LabelNames.parse(self._label_names.value_for(None))
        self._read: dict[str, Corpus] = {}
        self.reader, self.pretokenized = self, reading.pretokenized
        outputs.check(self.paths)

    def read(self, names: Sequence[str]) -> Corpus | None:
        """Several files are one corpus."""
        return concatenate(self.read_each(names)) if names else None

    def read_or_default(self, names: Sequence[str]) -> Corpus:
        corpus = self.read(names) or default_corpus(self._options(None))
        self.paths += corpus.paths
        return corpus

    def read_each(self, names: Sequence[str]) -> list[Corpus]:
        for name in names:
            if name not in self._read:
                options = self._options(name)
                with aiming(options.aim, _AIMED):
                    self._read[name] = read_source(name, options)
                self.paths += self._read[name].paths
        return [self._read[name] for name in names]

    def encoding_of(self, predictions: object) -> str | None:
        """Only one that is aimed at the file, since a plain `--encoding` is for the corpora."""
        if isinstance(predictions, str) and self._encodings.at(predictions):
            return self._encodings.value_for(predictions)
        return None

    def finish(self, function: Callable[..., Result], **options: Any) -> Result:
        self.outputs.check(self.paths)  # again, now that the files beside and inside them are known
        result = function(**given(**options))
        self.outputs.write(result)
        return result

    def _options(self, name: str | None) -> ReadOptions:
        def value(keyword: str, values: tuple[str, ...]) -> str | None:
            return Aimed(keyword, values, self.corpora).value_for(name)

        reading, label_names = self.reading, self._shared_names
        if name is not None and self._label_names.at(name):
            own = LabelNames.parse(self._label_names.value_for(name))
            label_names = LabelNames(label_names.spellings | own.meanings)
        premises = Aimed("premise_column", reading.premise_column, self.corpora).values_for(name)
        return ReadOptions(
            columns=ColumnChoice(
                joined_name(premises) or None,
                value("hypothesis_column", reading.hypothesis_column),
                value("label_column", reading.label_column),
            ),
            label_names=label_names,
            encoding=self._encodings.value_for(name),
            input_format=value("input_format", reading.input_format),
            pretokenized=reading.pretokenized,
            require_labels=self.require_labels,
            also_load=() if self.by is None else (self.by,),
            aim=f"{name}:" if name and len(set(self.corpora)) > 1 else "",
        )
