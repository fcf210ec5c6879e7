"""Choose some pairs of a corpus, explain a model's answers to them, and sum those up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Annotated, Literal, NamedTuple

import numpy as np

from bias_audit.analyzers.registry import SHORTCUTS
from bias_audit.analyzers.selection import probed_cues, shortcuts_of
from bias_audit.analyzers.shortcut import Options
from bias_audit.core.errors import BiasAuditError, option
from bias_audit.core.records import Share
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.tables import value_at
from bias_audit.data.schemes import SIDES
from bias_audit.data.sources import SKIP_REASONS
from bias_audit.data.unlabelled import has_labels
from bias_audit.models.protocol import Model
from bias_audit.models.scales import needs_two_way, require_counterparts
from bias_audit.probe.explaining.giveaway_weight import Weighing, weigh_giveaways
from bias_audit.probe.explaining.importances import (
    WORD_BY_WORD,
    Scored,
    WordPush,
    hardest_pushes,
    leave_out,
    most_predictions,
    pooled_shares,
    require_max_pooling,
    score,
    score_quietly,
    score_texts,
    with_task,
)
from bias_audit.probe.explaining.words import Pair, Sentence, words_in

Method = Literal["leave-one-out", "pooling"]
POOLING = "pooling"
SAMPLE = 100
MAX_CHARACTERS = 200_000
PAIRS_TO_LEARN_FROM = 100  # where high overlap begins, and which words give a label away


class Choice(NamedTuple):
    """Either the numbers of some rows, or a sample."""

    rows: Sequence[int]
    wrong: bool
    sample: int
    seed: int


class Cost(NamedTuple):
    """Of the step that is about to start. With no pairs, that is the search for wrong ones."""

    predictions: int
    pairs: int = 0
    long_sentences: int = 0


class Cues(NamedTuple):
    flags: dict[str, Flags]
    not_checked: list[str]  # shortcuts that cannot look at these pairs' language
    learnt_from: Corpus | None  # None if only the cues of one pair were looked for


_NO_CUES = Cues({}, [], None)


class ExplainedWord(NamedTuple):
    word: Annotated[str, "The word."]
    start: Annotated[int, "Where it starts in its sentence, in Unicode characters from 0."]
    end: Annotated[int, "Where it ends: `premise_text[start:end]` is the word."]
    importance: Annotated[
        Share,
        "The fall in the predicted label's probability when it is left out. With `pooling`, its "
        "share of the sentence vector's dimensions.",
    ]
    span_words: Annotated[
        int, "The words that were left out together and share that fall: 1, but in long sentences."
    ]


class ExplainedPair(NamedTuple):
    file: Annotated[str, "The file that the pair comes from."]
    row: Annotated[int, "Its row there, from 1 and without the header."]
    label: Annotated[str | None, "Its gold label, if the corpus has labels."]
    predicted_label: Annotated[str | None, "The model's answer."]
    probability: Annotated[Share | None, "The probability that it gave that answer."]
    correct: Annotated[bool | None, "Whether the answer is the gold label."]
    cues: Annotated[list[str], "The cues that the pair has."]
    premise_text: Annotated[str, "Its first sentence, as it was written."]
    premise: Annotated[list[ExplainedWord], "That sentence's words."]
    hypothesis_text: Annotated[str, "Its second sentence."]
    hypothesis: Annotated[list[ExplainedWord], "That sentence's words."]

    @property
    def words(self) -> list[tuple[str, ExplainedWord]]:
        """Each with its side."""
        return [(side, word) for side in SIDES for word in getattr(self, side)]


@dataclass(frozen=True, eq=False)
class Explanation:
    model: Model
    method: str
    choice: Choice
    corpus: Corpus
    training: Corpus | None
    explained: Corpus
    is_all: bool  # no other pair of the corpus is of the kind that was asked for
    scored: Scored | None = None  # None for an encoder with no classifier, or with no pairs
    sentences: Sequence[Pair] = ()
    cues: Cues = _NO_CUES
    pushes: Sequence[WordPush] = ()
    weighings: Sequence[Weighing] = ()
    warnings: Sequence[str] = ()

    @property
    def has_spans(self) -> bool:
        return not all(sentence.is_word_by_word for pair in self.sentences for sentence in pair)

    @cached_property
    def pairs(self) -> list[ExplainedPair]:
        places, scored = self.explained.files_and_rows(), self.scored
        gold = self.explained.labels if has_labels(self.explained) else None
        pairs = []
        for index, (premise, hypothesis) in enumerate(self.sentences):
            predicted, probability, correct = (
                scored.answer_to(index) if scored else (None, None, None)
            )
            pairs.append(
                ExplainedPair(
                    places["file"][index],
                    int(places["row"][index]),
                    gold[index] if gold else None,
                    predicted,
                    probability,
                    correct,
                    [name for name, flags in self.cues.flags.items() if flags[index]],
                    premise.text,
                    _words_of(premise),
                    hypothesis.text,
                    _words_of(hypothesis),
                )
            )
        return pairs


def analyze(
    model: Model,
    corpus: Corpus,
    training: Corpus | None,
    choice: Choice,
    method: str,
    announce: Callable[[Cost], None],
) -> Explanation:
    if method == POOLING:
        require_max_pooling(model)
    corpus = with_task(corpus, model, training)
    if training is not None:
        labels = [each for each in training.label_names if not needs_two_way(each, corpus.scheme)]
        require_counterparts(labels, corpus.scheme, training.name, "label_names")
    chosen, is_all = _choose(corpus, choice, model, announce)
    explained = corpus.take(chosen)
    outcome = partial(Explanation, model, method, choice, corpus, training, explained, is_all)
    if len(explained) == 0:
        return outcome()

    texts = _as_written(explained)
    _require_short(explained, texts)
    words = [[words_in(text, corpus.pretokenized) for text in pair] for pair in texts]
    lengths = [] if method == POOLING else [len(own) for pair in words for own in pair]
    altered, long = sum(map(most_predictions, lengths)), sum(n > WORD_BY_WORD for n in lengths)
    announce(Cost(len(texts) + altered, len(texts), long))
    cues = _cues_in(explained, corpus, training)

    if method == POOLING:
        scored = score(model, explained) if getattr(model, "label_names", ()) else None
        pairs, notes = pooled_shares(texts, words, model, corpus.pretokenized)
        notes = list(scored.warnings) if scored else notes
        return outcome(scored, pairs, cues, hardest_pushes(pairs, [None]), warnings=notes)

    scored = score(model, explained)
    pairs = leave_out(texts, words, scored, partial(score_texts, model, explained))
    weighings = []
    if training is not None:
        predicted = [scored.scale.labels[label] for label in scored.predicted]
        hypotheses = [hypothesis for _, hypothesis in pairs]
        weighings = weigh_giveaways(hypotheses, predicted, scored.scale, training)
    pushes = hardest_pushes(pairs, scored.scale.labels)
    return outcome(scored, pairs, cues, pushes, weighings, scored.warnings)


def _require_short(explained: Corpus, texts: Sequence[Sequence[str]]) -> None:
    for row, pair in zip(explained.pair_rows.numbers(), texts, strict=True):
        if (longest := max(map(len, pair))) > MAX_CHARACTERS:
            raise BiasAuditError(
                f"{explained.name}, row {row:,}: a sentence has {longest:,} characters, and "
                f"explain takes up to {MAX_CHARACTERS:,}. Shorten it, or choose other pairs."
            )


def _words_of(sentence: Sentence) -> list[ExplainedWord]:
    importances = sentence.importances.tolist()
    return [
        ExplainedWord(*sentence.words[index], importances[index], len(span))
        for span in sentence.spans
        for index in span
    ]


def _choose(
    corpus: Corpus, choice: Choice, model: Model, announce: Callable[[Cost], None]
) -> tuple[Integers, bool]:
    """The pairs in the corpus's order, and whether they are all of their kind."""
    if choice.rows:
        return _in_rows(corpus, choice.rows), True
    order: Integers = np.random.default_rng(choice.seed).permutation(len(corpus))
    if choice.wrong:
        if not has_labels(corpus):
            raise BiasAuditError(
                f"{corpus.name} has no gold labels, so {option('wrong', True)} cannot tell which "
                "predictions are wrong. Leave it out."
            )
        announce(Cost(len(corpus)))
        order = _first_wrong(corpus, order, choice.sample + 1, model)
    return np.sort(order[: choice.sample]), len(order) <= choice.sample


def _as_written(corpus: Corpus) -> list[list[str]]:
    """Each pair's sentences, with any white space around them that reading trimmed."""
    texts = list(map(list, zip(corpus.premises, corpus.hypotheses, strict=True)))
    rows, is_padded = corpus.pair_rows, corpus.padding.any(axis=(1, 2))
    for source_id, source in enumerate(rows.sources):
        pairs = np.flatnonzero(is_padded & (rows.source_ids == source_id))
        wanted = dict(zip(rows.indices[pairs].tolist(), pairs.tolist(), strict=True))
        records = islice(source.table.data_records(), max(wanted, default=-1) + 1)
        for index, (_, record) in enumerate(records):
            if index in wanted:
                for side, column in enumerate(source.columns[: len(SIDES)]):
                    written, trimmed = value_at(record, column), texts[wanted[index]][side]
                    if isinstance(written, str) and trimmed in written:
                        texts[wanted[index]][side] = written
    return texts


def _in_rows(corpus: Corpus, rows: Sequence[int]) -> Integers:
    """Where the corpus has several files, a number stands for that row of each."""
    numbers, of_pairs = corpus.rows.numbers(), corpus.pair_rows.numbers()
    for row in rows:
        if row not in of_pairs:
            statuses = corpus.rows.statuses[numbers == row]
            why = f"Its rows go from 1 to {numbers.max():,}, not counting a header."
            if len(statuses):
                why = f"That row was skipped: {SKIP_REASONS[statuses[0]].replace('_', ' ')}."
            raise BiasAuditError(f"{corpus.name} has no pair in row {row:,}. {why} Choose another.")
    return np.flatnonzero(np.isin(of_pairs, rows))


def _first_wrong(corpus: Corpus, order: Integers, enough: int, model: Model) -> Integers:
    """The model answers ever larger blocks of the pairs, until enough of them are wrong."""
    found = order[:0]
    start, size = 0, 2 * enough
    while start < len(order) and len(found) < enough:
        block = order[start : start + size]
        is_wrong = score_quietly(model, corpus.take(block)).is_wrong
        found = np.append(found, block[is_wrong])
        start, size = start + size, 2 * size
    return found


def _cues_in(explained: Corpus, corpus: Corpus, training: Corpus | None) -> Cues:
    """Those of the training corpus, or else of the corpus that the pairs are from."""
    can_learn = training is not None or (has_labels(corpus) and len(corpus) >= PAIRS_TO_LEARN_FROM)
    names = [name for name, each in SHORTCUTS.items() if can_learn or each.load().has_fixed_cues]
    source = training or corpus
    shortcuts = shortcuts_of(source, Options(), names=names)
    checked = {name: each for name, each in shortcuts.items() if each.is_checked}
    flags = {cue.name: cue.in_probed for cue in probed_cues(checked, explained)}
    not_checked = [name for name in shortcuts if name not in checked]
    return Cues(flags, not_checked, source if can_learn else None)
