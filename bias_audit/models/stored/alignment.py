"""Signs that rows do not line up with their pairs, in a file that lacks the sentences."""

from collections import Counter

from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.predictions import names
from bias_audit.data.readers.predictions.contents import PredictionFile
from bias_audit.models.stored.keys import Join

_SAMPLE_PAIRS = 100
_MOST_OTHER_GOLD = 0.1  # revised labels may differ a little; rows in another order differ far more
_NEAR_CHANCE = 0.75  # of the disagreement that rows in a random order would have


def gold_in_file(
    found: Join, file: PredictionFile, corpus: Corpus
) -> dict[str, Counter[tuple[str, str]]]:
    """For each column of gold labels in the file, how often each value meets each label."""
    own = [source.columns.label for source in corpus.rows.sources]
    counts = {}
    for column in names.called([*names.GOLD_COLUMNS, *own], file.columns):
        texts = file.texts(column)
        values = (texts[row] for row in found.rows.tolist())
        counts[column] = Counter(zip(values, corpus.labels, strict=True))
    return counts


def other_gold(
    found: Join, file: PredictionFile, corpus: Corpus, *, allowing_revision: bool = False
) -> str | None:
    """However a file spells its gold labels, they must go with the corpus's."""
    most = _MOST_OTHER_GOLD * len(corpus)
    if allowing_revision:
        most = max(most, _NEAR_CHANCE * (len(corpus) - max(Counter(corpus.labels).values())))
    for column, counts in gold_in_file(found, file, corpus).items():
        differing = min(_beside_the_commonest(counts, side) for side in (0, 1))
        if differing > most:
            return (
                f"Matched by {found.means}, the {column} of {file.name} disagrees with the "
                f"corpus's label in at least {differing:,} of {len(corpus):,} rows. If that is the "
                "gold label, and was not revised, the rows do not line up."
            )
    return None


def _beside_the_commonest(counts: Counter[tuple[str, str]], side: int) -> int:
    """How many rows are left if each value of one side goes with just one of the other."""
    commonest = {cell[side]: number for cell, number in reversed(counts.most_common())}
    return counts.total() - sum(commonest.values())


def other_prompts(found: Join, file: PredictionFile, corpus: Corpus) -> str | None:
    """A text that quotes no pair does not count, since then no other row has the sentence."""
    sample = slice(None, None, max(len(corpus) // _SAMPLE_PAIRS, 1))
    hypotheses, rows = corpus.texts(corpus.hypothesis_ids[sample]), found.rows[sample].tolist()
    for column, cells in ({c: file.texts(c) for c in file.columns} | file.dialogues).items():
        whole_column = "\n".join(cells)
        misplaced = sum(
            hypothesis not in cells[row] and hypothesis in whole_column
            for hypothesis, row in zip(hypotheses, rows, strict=True)
            if " " in hypothesis  # a single word may be anywhere by chance
        )
        if misplaced > len(rows) / 4:
            return (
                f"Matched by {found.means}, the {column} of {file.name} quotes the sentences of "
                "other pairs. Give each row its pair's id, or its two sentences in columns of "
                "their own."
            )
    return None
