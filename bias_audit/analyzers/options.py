"""The options that shape shortcuts, which single audits share with `report` and `mend`."""

from collections.abc import Iterable
from typing import Annotated, Literal

from bias_audit.analyzers import ranking
from bias_audit.core.files import PathLike
from bias_audit.core.options import Option

Top = Annotated[
    ranking.Top,
    Option(
        "--top N|P%",
        "Also look at just this many of the pairs whose sentences share most words, as a count or "
        "a percentage; one or several.",
        default="10000 and 1000, or 10% of a small corpus",
        many=True,
    ),
]
WordPairs = Annotated[
    PathLike | Iterable[tuple[str, str]] | None,
    Option(
        "--word-pairs FILE",
        "Your own opposites instead of WordNet's: a file with two words on each line.",
        python="Pairs of words will do too.",
        file="input",
    ),
]
Ngram = Annotated[
    str | Iterable[str],
    Option(
        "--ngram TEXT",
        "Your own negating word or phrase instead of no, not and n't; one or several.",
        many=True,
    ),
]
NgramFile = Annotated[
    PathLike | None,
    Option("--ngram-file FILE", "A file of such words or phrases, one on each line.", file="input"),
]
Sentence = Annotated[Literal["hypothesis", "premise"], Option("--side", "The sentence to look at.")]
