"""WordNet 3.0's antonyms, from the table that `scripts/build_antonyms.py` derives."""

import gzip
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

TABLE = Path(__file__).parent / "antonyms.tsv.gz"

Relation = dict[str, set[str]]


def look_up(words: Iterable[str], first_only: bool = False) -> tuple[Relation, Relation]:
    """For each lower-case word: the antonyms of its synonyms, and its lemmas."""
    antonyms: Relation = defaultdict(set)
    lemmas: Relation = defaultdict(set)
    for word in words:
        for lemma, _, _, first, further in _rows_by_form().get(word, ()):
            antonyms[word].update(first.split(), () if first_only else further.split())
            lemmas[word].add(lemma)
    return dict(antonyms), dict(lemmas)


@cache
def _rows_by_form() -> dict[str, list[list[str]]]:
    rows = defaultdict(list)
    for line in gzip.decompress(TABLE.read_bytes()).decode().splitlines()[1:]:
        row = line.split("\t")
        for form in row[2].split():
            rows[form].append(row)
    return rows
