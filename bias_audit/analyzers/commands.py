"""OLD: goes when `report` and `mend` declare their options as keywords."""

from typing import Annotated

from bias_audit.cli.old_options import Option, Texts

Top = Annotated[
    Texts,
    Option(
        "--top N|P%",
        "Also look at just the N pairs, or P% of them, whose sentences share most words; "
        "repeatable. [default: 10000 and 1000, or 10% of a small corpus]",
    ),
]
WordPairs = Annotated[
    str | None,
    Option(
        "--word-pairs FILE",
        "A file of your own opposites, two words on each line, to use instead of WordNet's.",
    ),
]
Ngram = Annotated[
    Texts,
    Option(
        "--ngram TEXT", "A negating word or phrase, to use instead of no, not and n't; repeatable."
    ),
]
NgramFile = Annotated[
    str | None, Option("--ngram-file FILE", "A file of such words or phrases, one on each line.")
]
Encoder = Annotated[
    str | None,
    Option(
        "--encoder hf:NAME",
        "Add a rule on this Hugging Face model's embedding of the hypothesis, as with "
        "hf:sentence-transformers/all-MiniLM-L6-v2.",
    ),
]
