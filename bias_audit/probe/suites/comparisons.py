"""The Comparisons set (Dasgupta et al. 2018): pairs that only word order tells apart."""

import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, get_args

from bias_audit.core.errors import BiasAuditError, UsageError, option, warn
from bias_audit.core.options import Option, python_only, with_options
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.options import ReadOptions
from bias_audit.data.readers.reading import read_source
from bias_audit.data.readers.tables import RecordList
from bias_audit.data.readers.word_lists import WordList, read_entries
from bias_audit.data.schemes import CONTRADICTION, ENTAILMENT
from bias_audit.data.tokens import tokenize
from bias_audit.probe.suites.suite import Item, Suite, Twins

Split = Literal["train", "dev", "test"]
SPLITS = get_args(Split)
TYPES = ("same", "more-less", "not")
PAPER_SIZE, MAX_SIZE = 44_010, 5_000_000

_DATA = Path(__file__).parent
_NOUN_PHRASES, _ADJECTIVES = _DATA / "noun_phrases.txt", _DATA / "adjectives.txt"
_PAIRS_PER_FACT = 2 * len(TYPES)
_MIN_SIZE = len(SPLITS) * _PAIRS_PER_FACT
_DEV_SHARE = 2_004 / PAPER_SIZE
_HELD_OUT_SHARE = 0.25

Fact = tuple[str, str, str, str]  # X is more (or less) Y than Z


@with_options
def generate_comparisons(
    split: Annotated[
        Split, python_only("`train`, `dev` or `test`. No sentence is in two.")
    ] = "test",
    *,
    seed: Annotated[int, Option("--seed N", "The same seed gives the same pairs.")] = 0,
    size: Annotated[
        int | None,
        Option("--size N", "The pairs in all three splits together.", default=f"{PAPER_SIZE:,}"),
    ] = None,
    hold_out_words: Annotated[
        bool,
        Option(
            "--hold-out-words", "Give dev and test noun phrases and adjectives that train lacks."
        ),
    ] = False,
    noun_phrases: Annotated[
        WordList | None,
        Option(
            "--noun-phrases FILE",
            "A file of your own singular noun phrases, one on each line.",
            python="A list will do too.",
            file="input",
        ),
    ] = None,
    adjectives: Annotated[
        WordList | None,
        Option(
            "--adjectives FILE",
            'Likewise your own adjectives, which must read well after "more".',
            file="input",
        ),
    ] = None,
) -> Corpus:
    """Generate pairs that only word order tells apart (Dasgupta et al. 2018).

    "A is more cheerful than B" entails "B is less cheerful than A", and contradicts "A is less
    cheerful than B". Every pair has such a twin, with the same words, in the same split.

    Returns
    -------
    Corpus
        The split. Its column `type` is `same`, `more-less` or `not`.

    Examples
    --------
    >>> from bias_audit import probe
    >>> probe.generate_comparisons("test")
    <Corpus Comparisons test (seed 0): 2,004 pairs>
    """
    facts = _splits(seed, size, hold_out_words, noun_phrases, adjectives)[split]
    rows = (item._asdict() for fact in facts for item in _items(*fact))
    name = f"Comparisons {split} (seed {seed}{', held-out words' if hold_out_words else ''})"
    return read_source(RecordList(name, rows), ReadOptions())


def _splits(
    seed: int,
    size: int | None = None,
    hold_out_words: bool = False,
    noun_phrases: WordList | None = None,
    adjectives: WordList | None = None,
) -> dict[str, list[Fact]]:
    """`probe` uses the default test split, so no set of another seed or size may have its facts."""
    if size is not None and not _MIN_SIZE <= size <= MAX_SIZE:
        raise UsageError(f"{option('size')} must be from {_MIN_SIZE} to {MAX_SIZE:,}, not {size}.")
    built_in = _distinct(_NOUN_PHRASES), _distinct(_ADJECTIVES)
    phrases = built_in[0] if noun_phrases is None else _distinct(noun_phrases)
    qualities = built_in[1] if adjectives is None else _distinct(adjectives)
    default = _draw(*built_in, 0, None, False, set())
    is_usual = (seed, size or PAPER_SIZE, hold_out_words) == (0, PAPER_SIZE, False)
    if is_usual and (phrases, qualities) == built_in:
        return default
    reserved = set(map(_words_of, default["test"]))
    return _draw(phrases, qualities, seed, size, hold_out_words, reserved)


def _draw(
    phrases: list[str],
    qualities: list[str],
    seed: int,
    size: int | None,
    hold_out_words: bool,
    reserved: set[frozenset[str]],
) -> dict[str, list[Fact]]:
    chooser = random.Random(seed)
    pools = [(phrases, qualities)]
    if hold_out_words:
        pools = list(zip(_divide(phrases, 2, chooser), _divide(qualities, 1, chooser), strict=True))
    lost = [sum(map({*nouns, *adjectives}.issuperset, reserved)) for nouns, adjectives in pools]
    capacities = [_capacity(*pool) - number for pool, number in zip(pools, lost, strict=True)]
    train, dev = _fact_counts(size, capacities)
    wanted = [train, 2 * dev] if hold_out_words else [train + 2 * dev]
    facts: list[Fact] = []
    for pool, number, spare in zip(pools, wanted, lost, strict=True):
        drawn = _facts(*pool, number + spare, chooser)
        facts += [fact for fact in drawn if _words_of(fact) not in reserved][:number]
    return {"train": facts[:train], "dev": facts[train:-dev], "test": facts[-dev:]}


def _words_of(fact: Fact) -> frozenset[str]:
    x, _, y, z = fact
    return frozenset((x, y, z))


def _items(x: str, more: str, y: str, z: str) -> Iterator[Item]:
    """The paper's Table 1: each entailment and then its twin, uncapitalised so that they match."""
    less = "less" if more == "more" else "more"
    premise = f"{x} is {more} {y} than {z} ."
    for kind, relation, entailed, contradicted in (
        ("same", more, (x, z), (z, x)),
        ("more-less", less, (z, x), (x, z)),
        ("not", f"not {more}", (z, x), (x, z)),
    ):
        for label, (subject, other) in ((ENTAILMENT, entailed), (CONTRADICTION, contradicted)):
            yield Item(premise, f"{subject} is {relation} {y} than {other} .", label, kind)


def _facts(
    phrases: Sequence[str], qualities: Sequence[str], number: int, chooser: random.Random
) -> Iterator[Fact]:
    """Two noun phrases meet an adjective only once, so no sentence is in two splits."""
    for choice in chooser.sample(range(_capacity(phrases, qualities)), number):
        couple, quality = divmod(choice, len(qualities))
        first = (1 + math.isqrt(1 + 8 * couple)) // 2  # couples are numbered row by row
        x, z = chooser.sample([phrases[first], phrases[couple - math.comb(first, 2)]], 2)
        yield x, chooser.choice(("more", "less")), qualities[quality], z


def _capacity(phrases: Sequence[str], qualities: Sequence[str]) -> int:
    return math.comb(len(phrases), 2) * len(qualities)


def _fact_counts(size: int | None, capacities: Sequence[int]) -> tuple[int, int]:
    """For train, and for each of dev and test."""
    total = round((size or PAPER_SIZE) / _PAIRS_PER_FACT)
    dev = max(round(min(total, sum(capacities)) * _DEV_SHARE), 1)
    if len(capacities) == 1:
        train = min(total, capacities[0]) - 2 * dev
    else:
        dev = min(dev, capacities[1] // 2)
        train = min(total - 2 * dev, capacities[0])
    possible = (train + 2 * dev) * _PAIRS_PER_FACT
    advice = "Add noun phrases or adjectives"
    if min(train, dev) < 1:
        raise BiasAuditError(f"The word lists are too short to fill three splits. {advice}.")
    if train + 2 * dev < total:
        if size is not None:
            raise BiasAuditError(f"The word lists give only {possible:,} pairs. {advice}.")
        warn(f"The word lists give only {possible:,} pairs, fewer than the paper's {PAPER_SIZE:,}.")
    return train, dev


def _distinct(words: WordList) -> list[str]:
    """Two spellings of one phrase would be compared with each other."""
    return list({tuple(tokenize(entry.lower())): entry for entry in read_entries(words)}.values())


def _divide(
    words: Sequence[str], least: int, chooser: random.Random
) -> tuple[list[str], list[str]]:
    shuffled = chooser.sample(words, len(words))
    held_out = max(round(len(words) * _HELD_OUT_SHARE), least)
    return shuffled[held_out:], shuffled[:held_out]


def _as_twins(seed: int, size: int | None) -> list[Twins]:
    """The test split or, where a size is asked for, that many pairs of the training split."""
    if size is None:
        facts = _splits(seed)["test"]
    else:
        wanted = max(round(size / _PAIRS_PER_FACT), 1)
        of_all_splits = round((wanted + 3) / (1 - 2 * _DEV_SHARE)) * _PAIRS_PER_FACT
        facts = _splits(seed, of_all_splits)["train"][:wanted]
    items = [item for fact in facts for item in _items(*fact)]
    return [Twins(twins[0].type, twins) for twins in zip(items[::2], items[1::2], strict=True)]


SUITE = Suite(
    "Comparisons that only word order tells apart, after Dasgupta et al. 2018.",
    _as_twins,
    tests_word_order=True,
)
