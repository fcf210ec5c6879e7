"""The commands that audit one shortcut."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import click

import bias_audit
from bias_audit.cli import commands
from bias_audit.cli.old_options import By, Corpora, Examples, Option, Seed, Texts, command
from bias_audit.cli.old_outputs import Files, Format, Outputs
from bias_audit.cli.old_reading import Reading
from bias_audit.cli.process import use_one_blas_thread

if TYPE_CHECKING:
    from bias_audit.cli.old_running import Run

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
Paper = Annotated[bool, Option("--paper", "Follow the exact rules of Dasgupta et al. 2018.")]
Sentence = Annotated[
    Literal["hypothesis", "premise"] | None,
    Option("--side", "The sentence to look at. [default: hypothesis]"),
]


class Audit(NamedTuple):
    """What every audit takes."""

    format: Format
    files: Files
    by: By
    examples: Examples
    reading: Reading
    corpus: Corpora

    def start(
        self,
        corpora: Sequence[str] = (),
        reads: Sequence[str | None] = (),
        writes: Sequence[str | None] = (),
    ) -> "Run":
        use_one_blas_thread()
        from bias_audit.cli.old_running import Run

        outputs = Outputs(self.format, self.files, writes)
        return Run(self.reading, outputs, [*self.corpus, *corpora], reads, self.by)

    def keywords(self, run: "Run") -> dict[str, Any]:
        return {
            "corpus": run.read_or_default(self.corpus),
            "by": self.by,
            "examples": self.examples,
        }


@command
def overlap(
    top: Top,
    measure: Annotated[
        Literal["rate", "jaccard", "coverage"] | None,
        Option(
            "--measure",
            "rate is the share of both sentences' tokens that the other has too, jaccard counts "
            "each token once, and coverage is the share of the hypothesis that is in the premise. "
            "[default: rate]",
        ),
    ],
    paper: Paper,
    audit: Audit,
) -> None:
    """Do the pairs that share most words share a label?

    It ranks the pairs by how many words their two sentences share, and compares the labels at the
    top with those of the rest.
    """
    run = audit.start()
    run.finish(bias_audit.overlap, top=top, measure=measure, paper=paper, **audit.keywords(run))


@command
def antonyms(
    top: Top,
    paper: Paper,
    strict: Annotated[bool, Option("--strict", "Ignore an antonym that the premise has too.")],
    lemmatize: Annotated[
        bool, Option("--lemmatize", 'Also match inflected antonyms, such as "women" for "woman".')
    ],
    word_pairs: WordPairs,
    audit: Audit,
) -> None:
    """Does an antonym give the label away?

    It counts the labels of the pairs whose hypothesis has the opposite of a word in the premise,
    as in "A man sleeps" and "A woman sleeps". The opposites come from WordNet.
    """
    run = audit.start(reads=[word_pairs])
    run.finish(
        bias_audit.antonyms,
        top=top,
        paper=paper,
        strict=strict,
        lemmatize=lemmatize,
        word_pairs=word_pairs,
        **audit.keywords(run),
    )


@commands.command(bias_audit.negation, first=["ngram", "side", "by", "details"])
def negation(run: commands.Run) -> None:
    run.finish()


class Search(NamedTuple):
    side: Annotated[
        Literal["hypothesis", "premise", "new"] | None,
        Option(
            "--side",
            "Where to look; `new` is in the hypothesis and not in the premise. [default: "
            "hypothesis]",
        ),
    ]
    min_n: Annotated[int | None, Option("--min-n N", "The fewest tokens in a phrase. [default: 1]")]
    max_n: Annotated[
        int | None, Option("--max-n N", "The most tokens in a phrase, up to 6. [default: 2]")
    ]
    min_count: Annotated[
        int | None,
        Option(
            "--min-count N", "Test only phrases that are in at least this many pairs. [default: 5]"
        ),
    ]
    smoothing: Annotated[
        float | None,
        Option(
            "--smoothing K",
            "Added to each count for the pointwise mutual information (PMI), so that rare phrases "
            "do not lead. [default: 100]",
        ),
    ]
    limit: Annotated[
        int | None, Option("--limit N", "How many phrases to list for each label. [default: 15]")
    ]


@command
def ngrams(search: Search, audit: Audit) -> None:
    """Which words and phrases give the label away?

    For each label, it lists the words and phrases that go with it more often than chance allows.
    """
    run = audit.start()
    run.finish(bias_audit.ngrams, **search._asdict(), **audit.keywords(run))


@command
def content(audit: Audit) -> None:
    """Do shared content words give the label away?

    It compares the labels by the share of the hypothesis's words that are in the premise, leaving
    out the corpus's commonest words.
    """
    run = audit.start()
    run.finish(bias_audit.content, **audit.keywords(run))


@command
def order(audit: Audit) -> None:
    """Does shared word order give the label away?

    It compares the labels by the share of the hypothesis's pairs of neighbouring words that are in
    the premise.
    """
    run = audit.start()
    run.finish(bias_audit.order, **audit.keywords(run))


@command
def changes(audit: Audit) -> None:
    """Do the words that are added or dropped give the label away?

    It lists the words that go with a label when only one of the two sentences has them.
    """
    run = audit.start()
    run.finish(bias_audit.changes, **audit.keywords(run))


@command
def containment(audit: Audit) -> None:
    """Does a hypothesis inside its premise give the label away?

    It counts the labels of the pairs whose hypothesis has only words of the premise, and of those
    whose hypothesis is an unbroken run of the premise.
    """
    run = audit.start()
    run.finish(bias_audit.containment, **audit.keywords(run))


@command
def length(side: Sentence, audit: Audit) -> None:
    """Do the labels differ in sentence length?"""
    run = audit.start()
    run.finish(bias_audit.length, side=side, **audit.keywords(run))


@command
def baseline(
    eval: Annotated[
        Texts,
        Option(
            "--eval CORPUS",
            "Score the model on this corpus; repeatable. [default: cross-validation]",
        ),
    ],
    side: Sentence,
    save_hard: Annotated[
        str | None,
        Option(
            "--save-hard FILE", "Write the pairs that the model gets wrong, with all their columns."
        ),
    ],
    seed: Seed,
    audit: Audit,
) -> None:
    """How well does the hypothesis alone tell the label?

    It trains a logistic regression that never sees the premise, and compares its accuracy with
    that of always giving the commonest label.
    """
    run = audit.start(corpora=eval, writes=[save_hard])
    run.finish(
        bias_audit.baseline,
        **audit.keywords(run),
        eval=run.read_each(eval),
        side=side,
        save_hard=save_hard,
        seed=seed,
    )


@command
def premise(audit: Audit) -> None:
    """How well does the premise alone tell the label?

    This is `baseline` for a model that never sees the hypothesis.
    """
    run = audit.start()
    run.finish(bias_audit.premise, **audit.keywords(run))


@command
def surface(audit: Audit) -> None:
    """Do case, spacing or punctuation give the label away?"""
    run = audit.start()
    run.finish(bias_audit.surface, **audit.keywords(run))


def _plain_command(name: str) -> click.Command:
    """For a shortcut of the registry that has no options of its own."""

    def run_audit(audit: Audit) -> None:
        run = audit.start()
        from bias_audit.analyzers.api import registered

        run.finish(partial(registered, name), **audit.keywords(run))

    run_audit.__name__, run_audit.__doc__ = name, f"Does the shortcut '{name}' give the label away?"
    return command(run_audit)


def command_of(name: str) -> click.Command:
    return globals().get(name) or _plain_command(name)
