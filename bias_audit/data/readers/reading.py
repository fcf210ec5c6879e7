"""`read_corpus`: from whatever the user has to a `Corpus`."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa

from bias_audit.core.errors import BiasAuditError, UsageError, flag_of, listed, option, warn
from bias_audit.core.options import Option, python_only, with_options
from bias_audit.data.columns import joined_name
from bias_audit.data.corpus import Corpus, concatenate
from bias_audit.data.readers.building import corpus_of
from bias_audit.data.readers.grid import usual_width
from bias_audit.data.readers.json_files import JsonLines
from bias_audit.data.readers.label_names import LabelNames, NamesArgument
from bias_audit.data.readers.opening import open_table
from bias_audit.data.readers.options import ColumnChoice, ReadOptions
from bias_audit.data.readers.streams import Stream
from bias_audit.data.readers.tables import Expected, RawTable, RecordList
from bias_audit.data.readers.wide import hypothesis_columns
from bias_audit.data.schemes import MAX_LABELS, spelling
from bias_audit.data.unlabelled import has_labels

CorpusLike = Any  # whatever `read_corpus` takes
GivenCorpus = Annotated[
    CorpusLike, Option("CORPUS", "Anything that `read_corpus` takes.", file="corpus")
]
AUDITED = Option(
    "CORPUS", "Anything that `read_corpus` takes.", default="a small bundled example", file="corpus"
)
Audited = Annotated[CorpusLike | None, AUDITED]
Encoding = Annotated[
    str | None, Option("--encoding NAME", "The file's text encoding.", default="utf-8")
]

_VARIABLE = "BIAS_AUDIT_CORPUS"
_EXAMPLE = Path(__file__).parents[1] / "example.jsonl"
_READING_KEYWORD = re.compile(r"\b(\w+_column|label_names|encoding|input_format)=")


@with_options
def read_corpus(
    source: Annotated[
        CorpusLike,
        python_only(
            "A path, a name such as `snli:dev`, a DataFrame, an Arrow table, a Hugging Face "
            "`Dataset`, an iterable of dicts or of (premise, hypothesis, label) triples, or a list "
            "of sources to join."
        ),
    ],
    *,
    premise_column: Annotated[
        str | Sequence[str] | None,
        Option(
            "--premise-column NAME",
            "The column of first sentences, or several to join.",
            default="the one with a usual name",
        ),
    ] = None,
    hypothesis_column: Annotated[
        str | None,
        Option(
            "--hypothesis-column NAME", "That of second sentences. A nested field is a.b or a.0."
        ),
    ] = None,
    label_column: Annotated[
        str | None, Option("--label-column NAME", "That of gold labels.")
    ] = None,
    label_names: Annotated[
        NamesArgument | None,
        Option(
            "--label-names NAMES",
            "The labels that the integers stand for, in order (not_paraphrase,paraphrase), or "
            "what other spellings mean (yes=entailment).",
            python="A list or a mapping will do too.",
        ),
    ] = None,
    encoding: Encoding = None,
    input_format: Annotated[
        str | None,
        Option(
            "--input-format FORM",
            "jsonl, json, csv, tsv, tsv-quoted, tsv-literal, parquet, arrow, xlsx (any workbook), "
            "xml or infersent.",
            default="told from the content",
        ),
    ] = None,
    pretokenized: Annotated[
        bool,
        Option("--pretokenized", "All the text is tokenised, so split it on white space only."),
    ] = False,
    require_labels: Annotated[
        bool,
        python_only("With `False`, a source with no labels is read too, as `leakage` allows."),
    ] = True,
) -> Corpus:
    """Read sentence pairs and their labels, from a file or from memory.

    The format and the columns are found from the content. Rows with no label or with an empty
    sentence are skipped, and counted.

    Returns
    -------
    Corpus
        The pairs. Audits of one `Corpus` share their work, so read it once.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [{"q1": "Is it far?", "q2": "How far is it?", "label": 1}]
    >>> columns = {"premise_column": "q1", "hypothesis_column": "q2"}
    >>> bias_audit.read_corpus(rows, label_names="not_paraphrase,paraphrase", **columns).labels
    ['paraphrase']
    """
    if not isinstance(premise_column, str | None):
        premise_column = joined_name(list(premise_column)) or None
    options = ReadOptions(
        ColumnChoice(premise_column, hypothesis_column, label_column),
        LabelNames.parse(label_names),
        encoding,
        input_format,
        pretokenized,
        require_labels=require_labels,
    )
    sources = each_source(source)
    is_mixed = not all(isinstance(one, Corpus) for one in sources)
    try:
        corpora = [read_source(one, options, beside_others=is_mixed) for one in sources]
    except BiasAuditError as error:
        if _READING_KEYWORD.search(str(error)):  # which `report` and the others do not take
            error.args = (f"{error} Reading options go to read_corpus; pass on its result.",)
        raise
    unlabelled = [corpus.name for corpus in corpora if not has_labels(corpus)]
    if 0 < len(unlabelled) < len(corpora):
        raise BiasAuditError(
            f"There are no labels in {listed(unlabelled)}, so it cannot be joined with files that "
            f"have them. Leave it out, or name its labels with {option('label_column')}."
        )
    whole = concatenate(corpora)
    return whole if len(corpora) == 1 else replace(whole, members=())  # which frees their memory


def each_source(source: CorpusLike) -> list[Any]:
    """A list of files, frames or corpora is several sources; a list of rows is one."""

    def is_source(item: Any) -> bool:
        is_table = hasattr(item, "itertuples") or hasattr(item, "num_rows")
        return is_table or isinstance(item, str | os.PathLike | Corpus)

    if hasattr(source, "__next__"):
        source = list(source)
    if isinstance(source, list | tuple) and source and all(map(is_source, source)):
        return list(source)
    return [source]


def corpus_or_default(source: CorpusLike | None) -> Corpus:
    return default_corpus(ReadOptions()) if source is None else read_corpus(source)


def default_corpus(options: ReadOptions) -> Corpus:
    if named := os.environ.get(_VARIABLE):
        notice = warn(f"No corpus was given, so this is {named}, from ${_VARIABLE}.")
        corpus = read_source(named, options)
    else:
        notice = warn(
            "No corpus was given, so this is the bundled example: made-up, model-labelled pairs "
            "with shortcuts written into them. Its figures say nothing about any real corpus."
        )
        corpus = read_source(
            JsonLines(Stream.of_file(_EXAMPLE, "bundled example", options.encoding)), options
        )
    return replace(corpus, warnings=(notice, *corpus.warnings))


def read_source(source: Any, options: ReadOptions, *, beside_others: bool = False) -> Corpus:
    """With `beside_others`, options that this source cannot take may be meant for the others."""
    if isinstance(source, Corpus):
        if options.require_labels and not has_labels(source):
            raise BiasAuditError(
                f"{source.name} has no labels. Only `leakage` and `split` work without them."
            )
        unmet = _unmet_options(source, options)
        if unmet and not beside_others:
            raise UsageError(
                f"{source.name} has been read already, so {listed(map(option, unmet))} cannot "
                "apply to it. Give reading options with the file or frame itself."
            )
        return _with_warning(source, unmet, "has been read already")
    unmet = []
    if not isinstance(source, str | os.PathLike | RawTable):
        unmet = [name for name in ("encoding", "input_format") if name in options.settings()]
        options = replace(options, encoding=None, input_format=None)
    if not isinstance(source, RawTable):
        source = open_table(source, _Pairs(options), options.encoding, options.input_format)
    corpus = corpus_of(source, options)
    pa.default_memory_pool().release_unused()  # NumPy, which works next, cannot use Arrow's pool
    return _with_warning(corpus, unmet, "is not a file")


def _unmet_options(corpus: Corpus, options: ReadOptions) -> list[str]:
    """Those that differ from the ones that the corpus was read with."""
    used = [source.settings for source in corpus.rows.sources]
    unmet = [
        name
        for name, value in options.settings().items()
        if any(settings.get(name) != value for settings in used)
    ]
    return [*unmet, "pretokenized"] if options.pretokenized and not corpus.pretokenized else unmet


def _with_warning(corpus: Corpus, unmet: Sequence[str], reason: str) -> Corpus:
    if not unmet:
        return corpus
    message = f"{corpus.name} {reason}, so {listed(map(flag_of, unmet))} did not apply to it."
    return replace(corpus, warnings=(*corpus.warnings, warn(message)))


@dataclass(frozen=True)
class _Pairs(Expected):
    """A table with two sentences in each row, or a premise and a hypothesis for each label."""

    options: ReadOptions

    def is_header(self, cells: Sequence[str]) -> bool:
        options = self.options
        return options.columns.is_header(cells) or bool(hypothesis_columns(cells, options))

    def is_headerless(self, rows: Sequence[Sequence[str]]) -> bool:
        """Columns are chosen by number, or the third column, and only it, holds labels."""
        if self.options.columns.is_by_number:
            return usual_width(rows) >= 3
        if all(row[0].isdecimal() for row in rows) and len(rows) > 1:
            return False
        labelled = [n for n in range(usual_width(rows)) if self._holds_labels(rows, n)]
        return labelled == [2] or (not labelled and _ends_in_own_labels(rows))

    def table_of(self, source: Any) -> RawTable:
        if isinstance(source, Mapping) or not isinstance(source, Iterable):
            raise UsageError(
                f"Cannot read a corpus from a {type(source).__name__}. Pass a path, a DataFrame, "
                "an Arrow table, one split of a Dataset, or an iterable of dicts or triples."
            )
        return RecordList("rows", source)

    def _holds_labels(self, rows: Sequence[Sequence[str]], column: int) -> bool:
        cells = [row[column] for row in rows if column < len(row) and row[column]]
        names = self.options.label_names
        is_label = [bool(names.label_of(c)) or spelling(c) in ("0", "1", "2") for c in cells]
        return bool(cells) and is_label[0] and sum(is_label) > len(cells) / 2


def _ends_in_own_labels(rows: Sequence[Sequence[str]]) -> bool:
    """Two sentences and one of a few values, of which the first row has one as any other does."""
    if usual_width(rows) != 3 or len(rows[0]) != 3 or not all(" " in cell for cell in rows[0][:2]):
        return False
    others = [spelling(row[2]) for row in rows if len(row) == 3 and row != rows[0]]
    return spelling(rows[0][2]) in others and len(set(others)) <= min(MAX_LABELS, len(rows) // 2)
