"""Find the ids that a file of predictions shares with a corpus, by their names or their values."""

import re
from collections.abc import Sequence
from string import digits

import numpy as np

from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.predictions import names
from bias_audit.data.readers.predictions.tables import PredictionFile
from bias_audit.data.readers.tables import cell_text

IdColumns = dict[str, str]  # for each id column of the file, that of the corpus

_NUMBERING = re.compile(r"(?i)((request|req|task|row|line)[\W_]*)?\d")


def shared_ids(file: PredictionFile, corpus: Corpus, *, has_sentences: bool) -> IdColumns:
    """A mere count of the file's rows is taken for an id only where there is no other."""
    ours = usual_id_columns(corpus)
    shared = {}
    for column in names.called(names.ID_COLUMNS, file.columns):
        alike = names.called([names.leaf(column)], ours)
        ids = file.texts(column)
        if not could_be_row_numbers(ids, corpus):
            alike = with_the_same_values(ids, corpus, [*alike, *ours]) or alike
        elif not alike and not is_running_count(ids):
            alike = [name for name in ours if corpus_ids(corpus, name) == ids]
        if alike:
            shared[column] = alike[0]
    true_ids = {c: name for c, name in shared.items() if not is_running_count(file.texts(c))}
    if true_ids or has_sentences:
        return true_ids or shared
    return _unusual_id(file, corpus) or shared


def _unusual_id(file: PredictionFile, corpus: Corpus) -> IdColumns:
    """A column of any name whose values tell rows apart, and which the corpus has too."""
    columns = corpus_columns(corpus)
    index = names.called([names.FRAME_INDEX], columns)
    for column in file.columns:
        ids = file.texts(column)
        # A new frame counts from 0 whatever the corpus's order, so a count is no evidence.
        if not names.are_distinct(ids) or is_running_count(ids):
            continue
        # Every frame has an index, so an id that somebody has put there on purpose comes first.
        if column == names.FRAME_INDEX and names.called(names.ID_COLUMNS, file.columns):
            continue
        candidates = names.called([column], columns)
        if not could_be_row_numbers(ids, corpus):
            candidates += [*usual_id_columns(corpus), *index]
        for name in with_the_same_values(ids, corpus, candidates):
            if names.are_distinct(corpus_ids(corpus, name)):
                return {column: name}
    return {}


def is_true_id(file: PredictionFile, column: str, corpus: Corpus) -> bool:
    """A count may only count the file's rows, and the corpus's index may have been reset."""
    ids = file.texts(column)
    if column == names.FRAME_INDEX and column in corpus_columns(corpus):
        was_reset = is_running_count(corpus_ids(corpus, column)) and _are_numbers(ids)
        return not was_reset and not is_running_count(ids)
    return not is_running_count(ids)


def rivals_in_corpus(file: PredictionFile, own: Sequence[str], corpus: Corpus) -> list[str]:
    """The corpus's ids that the file's may stand for. An index stands only for an index."""
    kinds = {column in names.INDEXES for column in own if column != "doc_id"}
    if "index" in own and not is_running_count(file.texts("index")):  # as pandas calls its own
        kinds.add(True)
    ours = names.called([*names.ID_COLUMNS, names.FRAME_INDEX], corpus_columns(corpus))
    return [column for column in ours if (column in names.INDEXES) in kinds]


def keeps_the_order(file: PredictionFile, column: str, corpus: Corpus) -> bool:
    """Whether an id that does not match says no more than the rows' positions do."""
    ids = file.texts(column)
    alike = names.called([names.leaf(column)], corpus_columns(corpus))
    if column in names.INDEXES or (column == "index" and not alike):
        return _ascends(ids)  # filtering leaves gaps in an index
    return is_running_count(ids) and all(_ascends(corpus_ids(corpus, name)) for name in alike)


def corpus_columns(corpus: Corpus) -> list[str]:
    first, *others = corpus.rows.sources
    columns = [c for c in first.table.columns if all(other.has_column(c) for other in others)]
    return columns if corpus.rows.frame_index() is None else [*columns, names.FRAME_INDEX]


def usual_id_columns(corpus: Corpus) -> list[str]:
    return names.called(names.ID_COLUMNS, corpus_columns(corpus))


def with_the_same_values(ids: Sequence[str], corpus: Corpus, columns: Sequence[str]) -> list[str]:
    """Either side may be a part of the other, so the smaller sets the measure."""
    theirs = set(ids)
    ours = {column: set(corpus_ids(corpus, column)) for column in columns}
    return [c for c in ours if len(theirs & ours[c]) > min(len(theirs), len(ours[c])) / 2]


def corpus_ids(corpus: Corpus, column: str) -> list[str]:
    """For each row, skipped or not."""
    if column == names.FRAME_INDEX:
        return list(map(cell_text, corpus.rows.frame_index()))
    return corpus.rows.texts(source.column(column) for source in corpus.rows.sources)


def without_prefix(ids: Sequence[str]) -> list[str]:
    """The 7 of `request-7`, if all ids are numbered in that way."""
    prefix = ids[0].rstrip(digits)
    numbers = [text.removeprefix(prefix) for text in ids]
    return [str(int(text)) for text in numbers] if _are_numbers(numbers) else list(ids)


def may_be_numbered_elsewhere(ids: Sequence[str]) -> bool:
    """`request-7` was made by counting rows, but `ex7` may be from a corpus in another order."""
    return not _NUMBERING.match(ids[0])


def is_running_count(ids: Sequence[str]) -> bool:
    start = int(ids[0] == "1")
    return all(text == str(number) for number, text in enumerate(ids, start))


def could_be_row_numbers(ids: Sequence[str], corpus: Corpus) -> bool:
    return _are_numbers(ids) and max(map(int, ids)) <= max(len(corpus.rows), len(ids))


def _ascends(ids: Sequence[str]) -> bool:
    return _are_numbers(ids) and bool((np.diff(np.array(ids).astype(int)) > 0).all())


def _are_numbers(ids: Sequence[str]) -> bool:
    return all(text.isdecimal() and len(text) < 12 for text in ids)
