"""The audits of one shortcut each."""

from collections.abc import Iterable
from typing import Annotated, Literal

from bias_audit.analyzers import options
from bias_audit.analyzers.baseline_view import BaselineView
from bias_audit.analyzers.choice import view_of
from bias_audit.analyzers.learners import giveaways
from bias_audit.analyzers.ranking import MEASURES, Top, parse_top
from bias_audit.analyzers.registry import SHORTCUTS
from bias_audit.analyzers.shortcut import Options, Shortcut
from bias_audit.analyzers.shortcuts import negation as negations
from bias_audit.analyzers.shortcuts.antonym_matches import Rules
from bias_audit.analyzers.shortcuts.antonyms import Antonyms
from bias_audit.analyzers.shortcuts.baseline import Baseline
from bias_audit.analyzers.shortcuts.length import Length
from bias_audit.analyzers.shortcuts.ngrams import Ngrams
from bias_audit.analyzers.shortcuts.overlap import Overlap
from bias_audit.analyzers.shortcuts.own_cues import CueLike, OwnValues, own_shortcut
from bias_audit.core.errors import UsageError, listed, option, require_at_least, require_choice
from bias_audit.core.files import PathLike, guards_inputs
from bias_audit.core.options import By, Details, Examples, Option, public
from bias_audit.data.corpus import Corpus
from bias_audit.data.parts import parts_by
from bias_audit.data.readers.reading import Audited, CorpusLike, corpus_or_default, read_corpus
from bias_audit.data.readers.word_lists import read_phrases, read_word_pairs
from bias_audit.data.schemes import SIDES
from bias_audit.data.writers.rows import check_output, write_rows
from bias_audit.render.result import Result
from bias_audit.render.view import View

MAX_N = 6


@guards_inputs
def overlap(
    corpus: CorpusLike | None = None,
    *,
    top: Top = None,
    measure: str = "rate",
    paper: bool = False,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """Compare the labels of the pairs whose sentences share most words with those of the rest.

    The default measure is that of Dasgupta et al. 2018: the premise's tokens that occur in the
    hypothesis, plus the hypothesis's that occur in the premise, divided by the tokens in both.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    top
        How many pairs to take from the top: a number, a percentage such as `"10%"`, or a list of
        these. By default 10,000 and 1,000, or 10% of a small corpus.
    measure
        `rate`, the measure above; `jaccard`, the share of distinct tokens that both sentences have;
        or `coverage`, the share of the hypothesis's tokens that occur in the premise.
    paper
        Insist on the paper's measure.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        The count and share of each label, in the whole corpus and in each `top` subset.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("A dog runs.", "A dog sits.", "contradiction"), ("It rains.", "Oh no!", "neutral")]
    >>> bias_audit.overlap(rows).pairs.overlap.tolist()
    [0.75, 0.0]
    """
    require_choice("measure", measure, MEASURES)
    if paper and measure != "rate":
        raise UsageError(
            f"{option('paper', True)} ranks by the paper's rate, so cannot go with "
            f"{option('measure', measure)}."
        )
    tops = parse_top(top)
    return _audit("overlap", Overlap(corpus_or_default(corpus), tops, measure), by, examples)


@guards_inputs
def antonyms(
    corpus: CorpusLike | None = None,
    *,
    top: Top = None,
    paper: bool = False,
    strict: bool = False,
    lemmatize: bool = False,
    word_pairs: PathLike | Iterable[tuple[str, str]] | None = None,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """Count the labels of the pairs whose hypothesis has an antonym of a word in the premise.

    The antonyms are those of WordNet 3.0, as in Dasgupta et al. 2018.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    top
        The subsets with the highest word overlap to look at too, as for `overlap`.
    paper
        Follow the paper exactly: take only each lemma's first antonym, and keep the hypothesis's
        case.
    strict
        Ignore an antonym that the premise has too, as in "a man and a woman".
    lemmatize
        Also match inflected antonyms, such as "women" for "woman".
    word_pairs
        Your own opposites instead of WordNet's: a file with two words on each line, or pairs of
        words. They count in both directions.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        How often each label has an antonym, how often an antonym has each label, and a test.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("It is hot.", "It is cold.", "contradiction"), ("It is hot.", "Phew!", "neutral")]
    >>> bias_audit.antonyms(rows).pairs.antonym_words.tolist()
    ['hot/cold', '']
    """
    own = None if word_pairs is None else read_word_pairs(word_pairs)
    tops, rules = parse_top(top), Rules(paper, strict, lemmatize, own)
    return _audit("antonyms", Antonyms(corpus_or_default(corpus), tops, rules), by, examples)


@public
def negation(
    corpus: Audited = None,
    *,
    top: options.Top = None,
    paper: Annotated[
        bool, Option("--paper", "As in the paper, keep case, and leave out identical sentences.")
    ] = False,
    ngram: options.Ngram = (),
    ngram_file: options.NgramFile = None,
    extended: Annotated[
        bool, Option("--extended", f"Also count {listed(negations.MORE_NEGATIONS)}.")
    ] = False,
    side: Annotated[
        Literal["either", "premise", "hypothesis", "exactly-one"],
        Option("--side", "The sentence that must have the word."),
    ] = "either",
    by: By = None,
    examples: Examples = 3,
    details: Details = False,
) -> Result:
    """Count the labels of the pairs that have a negating word.

    By default the words are no, not and n't, as in Dasgupta et al. 2018.

    Returns
    -------
    Result
        How often each label has a negation, how often a negation has each label, and a test.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("It runs.", "It isn't on.", "contradiction"), ("It runs.", "It is on.", "neutral")]
    >>> bias_audit.negation(rows).pairs.negation.tolist()
    [True, False]
    """
    tops, phrases = parse_top(top), read_phrases(ngram, ngram_file)
    if extended:
        phrases += (*negations.NEGATIONS, *negations.MORE_NEGATIONS)
    whole = corpus_or_default(corpus)
    shortcut = negations.Negation(whole, tops, phrases or negations.NEGATIONS, side, paper)
    return _audit("negation", shortcut, by, examples, details)


@guards_inputs
def ngrams(
    corpus: CorpusLike | None = None,
    *,
    side: str = "hypothesis",
    min_n: int = 1,
    max_n: int | None = None,
    min_count: int = 5,
    smoothing: float = 100,
    limit: int = 15,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """List the words and phrases that go with a label more often than chance allows.

    They are ranked by z (Gardner et al. 2021): how many standard errors the label's share among the
    pairs with the n-gram lies above its share of the corpus. Each has an exact binomial test, which
    is corrected by Holm's method.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    side
        Where to look: `hypothesis`, `premise`, or `new` (in the hypothesis and not in the premise).
    min_n, max_n
        The fewest and the most tokens in a phrase. By default the most is 2; it can be up to 6.
    min_count
        Test only n-grams that are in at least this many pairs.
    smoothing
        What is added to each count for the pointwise mutual information (Gururangan et al. 2018).
    limit
        How many n-grams to list for each label.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        Its `to_frame()` has a row for each listed n-gram.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"p{n}", f"h{n} asleep", "contradiction") for n in range(20)]
    >>> rows += [(f"p{n}", f"h{n}", "neutral") for n in range(20, 40)]
    >>> bias_audit.ngrams(rows).to_frame()[["ngram", "label", "pairs", "significant"]]
        ngram          label  pairs  significant
    0  asleep  contradiction     20         True
    """
    require_choice("side", side, giveaways.SIDES)
    max_n = max(min_n, 2) if max_n is None else max_n
    if not 1 <= min_n <= max_n <= MAX_N:
        raise UsageError(
            f"{option('min_n')} and {option('max_n')} must be in order, from 1 to {MAX_N}."
        )
    require_at_least("min_count", min_count, 1)
    require_at_least("smoothing", smoothing, 0)
    require_at_least("limit", limit, 1)
    search = giveaways.Search(side, min_n, max_n, min_count, float(smoothing))
    return _audit("ngrams", Ngrams(corpus_or_default(corpus), search, limit), by, examples)


@guards_inputs
def content(
    corpus: CorpusLike | None = None, *, by: str | None = None, examples: int = 3
) -> Result:
    """Compare the labels by the share of the hypothesis's content words that are in the premise.

    Content words are those in at most 5% of the corpus's distinct sentences, so any language will
    do. A hypothesis that has none is measured by all its words.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        The labels in each decile of that share, a test, and the words too common to count.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"The dog{n} runs.", f"The cat{n} runs.", "neutral") for n in range(50)]
    >>> result = bias_audit.content(rows)
    >>> result.to_dict()["common_words"], result.pairs.content.unique().tolist()
    (['runs', 'the'], [0.0])
    """
    return registered("content", corpus, by=by, examples=examples)


@guards_inputs
def order(corpus: CorpusLike | None = None, *, by: str | None = None, examples: int = 3) -> Result:
    """Compare the labels by the share of the hypothesis's word pairs that are in the premise.

    A word pair is two words in a row, whatever their case and the punctuation between them.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        The labels in each decile of that share, and a test.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("A dog bit a man.", "A man bit a dog.", "neutral")]
    >>> bias_audit.order(rows).pairs.order.tolist()
    [0.75]
    """
    return registered("order", corpus, by=by, examples=examples)


@guards_inputs
def changes(
    corpus: CorpusLike | None = None, *, by: str | None = None, examples: int = 3
) -> Result:
    """Find the words that give the label away when the hypothesis adds or drops them.

    A word is added if only the hypothesis has it, and dropped if only the premise does.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        The ten changes that say most about the label.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"p{n} runs", f"p{n} sleeps", "contradiction") for n in range(20)]
    >>> rows += [(f"p{n} runs", f"p{n} moves", "entailment") for n in range(20, 60)]
    >>> strongest = bias_audit.changes(rows).to_dict()["changes"][0]
    >>> strongest["word"], strongest["kind"]
    ('sleeps', 'added')
    """
    return registered("changes", corpus, by=by, examples=examples)


@guards_inputs
def containment(
    corpus: CorpusLike | None = None, *, by: str | None = None, examples: int = 3
) -> Result:
    """Count the labels of the pairs whose hypothesis is contained in the premise.

    These are the first two heuristics of HANS (McCoy et al. 2019). The cue `words` is that every
    word of the hypothesis is in the premise, and `subsequence` that they are an unbroken run of it.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        For each of the two cues, its counts and shares by label, and a test.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("A dog bit a man.", "A man bit a dog.", "neutral")]
    >>> bias_audit.containment(rows).pairs[["containment_words", "containment_subsequence"]]
       containment_words  containment_subsequence
    0               True                    False
    """
    return registered("containment", corpus, by=by, examples=examples)


@guards_inputs
def length(
    corpus: CorpusLike | None = None,
    *,
    side: str = "hypothesis",
    by: str | None = None,
    examples: int = 0,
) -> Result:
    """Compare the labels by the length of one sentence, in tokens.

    The test is Kruskal and Wallis's. The effect size is epsilon squared, the share of the variance
    in rank that the label explains.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    side
        The sentence to measure: `hypothesis` or `premise`.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        The mean and the quartiles of the length for each label, and the test.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("It runs.", "It moves.", "entailment"), ("It runs.", "It runs to me.", "neutral")]
    >>> bias_audit.length(rows).to_dict()["lengths"]["neutral"]["mean"]
    5.0
    """
    require_choice("side", side, SIDES)
    return _audit("length", Length(corpus_or_default(corpus), side), by, examples)


@guards_inputs
def baseline(
    corpus: CorpusLike | None = None,
    *,
    eval: CorpusLike | None = None,
    side: str = "hypothesis",
    seed: int = 0,
    save_hard: PathLike | None = None,
    by: str | None = None,
    examples: int = 0,
) -> Result:
    """Measure how well one sentence alone tells the label.

    This is the hypothesis-only baseline of Gururangan et al. 2018 and Poliak et al. 2018. The model
    is a logistic regression on the sentence's words, bigrams, word beginnings and length.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    eval
        The corpus to score the model on. By default `corpus` is scored by five-fold
        cross-validation, in which pairs that share a sentence stay in one fold.
    side
        The sentence that the model reads: `hypothesis` or `premise`.
    seed
        The same seed gives the same folds and the same model.
    save_hard
        A file for the scored pairs that the model gets wrong, with all their columns.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        The model's accuracy, beside that of always giving the commonest label.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"p{n}", f"h{n} asleep", "contradiction") for n in range(50)]
    >>> rows += [(f"p{n}", f"h{n} outside", "entailment") for n in range(50, 100)]
    >>> figures = bias_audit.baseline(rows).to_dict()
    >>> figures["accuracy"], figures["majority_accuracy"]
    (1.0, 0.5)
    """
    require_choice("side", side, SIDES)
    require_at_least("seed", seed, 0)
    require_at_least("examples", examples, 0)
    shortcut = Baseline(corpus_or_default(corpus), side, seed)
    scored = shortcut.corpus if eval is None else read_corpus(eval)
    if save_hard is not None:
        check_output(save_hard, scored, [shortcut.corpus])
    if eval is None:
        result = _audit("baseline", shortcut, by, examples)
    else:
        result = _baseline_on(scored, shortcut, by, examples)
    if save_hard is not None:
        write_rows(scored.take(result.pairs["hard"].to_numpy()), [save_hard])
    return result


@guards_inputs
def premise(
    corpus: CorpusLike | None = None, *, by: str | None = None, examples: int = 0
) -> Result:
    """Measure how well the premise alone tells the label.

    This is `baseline` for a model that reads only the premise, scored by cross-validation.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        As from `baseline`.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"p{n} news", f"h{n}", "contradiction") for n in range(50)]
    >>> rows += [(f"p{n} fiction", f"h{n}", "entailment") for n in range(50, 100)]
    >>> bias_audit.premise(rows).to_dict()["better_than_majority"]
    True
    """
    return registered("premise", corpus, by=by, examples=examples)


@guards_inputs
def surface(
    corpus: CorpusLike | None = None, *, by: str | None = None, examples: int = 3
) -> Result:
    """Find the marks of typing that give the label away: case, spaces, punctuation and digits.

    Each mark is tested against the labels on each side, with Bonferroni's correction.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        The ten marks whose labels differ most from those of the other pairs.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"Go {n}.", f"Stop {n}!", "contradiction") for n in range(20)]
    >>> rows += [(f"Go {n}.", f"Move {n}.", "entailment") for n in range(20, 40)]
    >>> strongest = bias_audit.surface(rows).to_dict()["features"][0]
    >>> strongest["side"], strongest["significant"]
    ('hypothesis', True)
    """
    return registered("surface", corpus, by=by, examples=examples)


@guards_inputs
def cue_table(
    corpus: CorpusLike,
    cue: CueLike,
    *,
    name: str = "cue",
    top: Top = None,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """Count the labels of the pairs that have a cue of your own.

    The cue is tested against the labels by a chi-square test, or for small counts by Fisher's.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes.
    cue
        A function of a premise and a hypothesis, or a value for each pair or each row. The values
        are booleans or numbers. Numbers other than 0 and 1 are cut into deciles.
    name
        What the result calls the cue.
    top
        The subsets with the highest word overlap to look at too, as for `overlap`.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show.

    Returns
    -------
    Result
        How often each label has the cue, how often the cue has each label, and the test.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("He runs.", "He runs to win.", "neutral"), ("He runs.", "He moves.", "entailment")]
    >>> result = bias_audit.cue_table(rows, lambda premise, hypothesis: " to " in hypothesis)
    >>> result.to_dict()["subsets"][0]["with_cue"]
    {'entailment': 0, 'neutral': 1}
    """
    tops, whole, given = parse_top(top), read_corpus(corpus), OwnValues(name)
    given.add(whole, cue)
    return _audit(name, own_shortcut(given, whole, tops), by, examples)


@guards_inputs
def registered(
    name: str, corpus: CorpusLike | None = None, *, by: str | None = None, examples: int = 3
) -> Result:
    """Any shortcut of the registry, with its defaults."""
    return _audit(
        name, SHORTCUTS[name].load().of(corpus_or_default(corpus), Options()), by, examples
    )


def _audit(
    name: str, shortcut: Shortcut, by: str | None, examples: int, details: bool = False
) -> Result:
    require_at_least("examples", examples, 0)
    parts = parts_by(shortcut.corpus, by).items()
    views = {part: view_of(name, shortcut.on(corpus), examples) for part, corpus in parts}
    return Result(_computed(view_of(name, shortcut, examples)), views, by, details=details)


def _computed(view: View) -> View:
    """A caller gets the work's warnings and errors from the call, not from a later `print`."""
    view.warnings()
    view.records()
    return view


def _baseline_on(scored: Corpus, shortcut: Baseline, by: str | None, examples: int) -> Result:
    parts = parts_by(scored, by)
    score = shortcut.score_on(scored)
    views = {
        name: BaselineView("baseline", shortcut, examples, score.of_part(part), scored.name)
        for name, part in parts.items()
    }
    return Result(BaselineView("baseline", shortcut, examples, score, scored.name), views, by)
