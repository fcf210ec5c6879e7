"""WordNet 3.0's antonyms, from the table that `scripts/build_antonyms.py` derives."""

import gzip
from collections import defaultdict
from collections.abc import Container
from pathlib import Path

TABLE = Path(__file__).parents[1] / "data" / "antonyms.tsv.gz"

Relation = dict[str, set[str]]


def look_up(words: Container[str], first_only: bool = False) -> tuple[Relation, Relation]:
    """For each lower-case word: the antonyms of its synonyms, and its lemmas."""
    antonyms: Relation = defaultdict(set)
    lemmas: Relation = defaultdict(set)
    for line in gzip.decompress(TABLE.read_bytes()).decode().splitlines()[1:]:
        lemma, _, forms, first, further = line.split("\t")
        for form in forms.split():
            if form in words:
                antonyms[form].update(first.split(), () if first_only else further.split())
                lemmas[form].add(lemma)
    return dict(antonyms), dict(lemmas)
