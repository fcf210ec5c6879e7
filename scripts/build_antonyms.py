"""Derive antonyms.tsv.gz and its licence from WordNet 3.0, through NLTK.

    python -m nltk.downloader wordnet
    python scripts/build_antonyms.py

There is a row for each lemma and part of speech that has antonyms or is one. It lists every form
that NLTK's morphology takes back to the lemma, so the package needs no morphology of its own.
"""

import gzip
from collections import defaultdict
from pathlib import Path

from nltk.corpus import wordnet

DATA = Path(__file__).parents[1] / "bias_audit" / "analyzers" / "shortcuts"
COLUMNS = ("lemma", "pos", "forms", "first_antonyms", "further_antonyms")


def antonym_lists(lemma, pos):
    """The antonyms of each lemma in each of this lemma's own synsets."""
    offsets = wordnet._lemma_pos_offset_map[lemma][pos]
    synsets = [wordnet.synset_from_pos_and_offset(pos, offset) for offset in offsets]
    lists = ([a.name() for a in synonym.antonyms()] for s in synsets for synonym in s.lemmas())
    return [names for names in lists if names]


def rows():
    found = {
        (lemma, pos): antonym_lists(lemma, pos)
        for pos in "nvar"
        for lemma in wordnet.all_lemma_names(pos)
    }
    antonyms = {name.lower() for lists in found.values() for names in lists for name in names}
    irregular = defaultdict(set)
    for pos in "nvar":
        for form, lemmas in wordnet._exception_map[pos].items():
            for lemma in lemmas:
                irregular[lemma, pos].add(form)

    for (lemma, pos), lists in sorted(found.items()):
        if not lists and lemma not in antonyms:
            continue
        regular = {
            lemma.removesuffix(base) + ending
            for ending, base in wordnet.MORPHOLOGICAL_SUBSTITUTIONS[pos]
            if lemma.endswith(base)
        }
        candidates = {lemma} | regular | irregular[lemma, pos]
        forms = [form for form in candidates if lemma in wordnet._morphy(form, pos)]
        first = {names[0] for names in lists}
        further = {name for names in lists for name in names} - first
        yield lemma, pos, *(" ".join(sorted(words)) for words in (forms, first, further))


if __name__ == "__main__":
    if wordnet.get_version() != "3.0":
        raise SystemExit(f"This needs WordNet 3.0, not {wordnet.get_version()}.")
    table = "".join("\t".join(row) + "\n" for row in [COLUMNS, *rows()])
    (DATA / "antonyms.tsv.gz").write_bytes(gzip.compress(table.encode(), mtime=0))
    (DATA / "WORDNET_LICENSE").write_text(wordnet.license(), encoding="utf-8")
