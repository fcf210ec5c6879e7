"""From a model and a corpus to explained pairs, and what they have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from bias_audit.core.errors import BiasAuditError
from bias_audit.data.corpus import Corpus
from bias_audit.models.protocol import Model
from bias_audit.models.scales import needs_two_way, require_counterparts
from bias_audit.probe.explaining.choosing import Choice, as_written, choose
from bias_audit.probe.explaining.cues import Cues, cues_in
from bias_audit.probe.explaining.giveaway_weight import Weighing, weigh_giveaways
from bias_audit.probe.explaining.leaving_out import WORD_BY_WORD, leave_out, most_predictions
from bias_audit.probe.explaining.pooling import pooled_shares, require_max_pooling
from bias_audit.probe.explaining.pushes import Push, hardest_pushes
from bias_audit.probe.explaining.scoring import Scored, score, score_texts, with_task
from bias_audit.probe.explaining.sentences import Pair
from bias_audit.probe.explaining.words import words_in

LEAVE_ONE_OUT, POOLING = METHODS = ("leave-one-out", "pooling")
MAX_CHARACTERS = 200_000


class Cost(NamedTuple):
    """Of the step that is about to start. With no pairs, that is the search for wrong ones."""

    predictions: int
    pairs: int = 0
    long_sentences: int = 0


@dataclass(frozen=True, eq=False)
class Explanation:
    model: str
    method: str
    choice: Choice
    corpus: Corpus
    training: Corpus | None
    explained: Corpus
    is_all: bool
    scored: Scored | None = None  # None for an encoder with no classifier, or with no pairs
    pairs: Sequence[Pair] = ()
    cues: Cues | None = None
    pushes: Sequence[Push] = ()
    weighings: Sequence[Weighing] = ()
    warnings: Sequence[str] = ()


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
    chosen = choose(corpus, choice, model, lambda pairs: announce(Cost(pairs)))
    explained = corpus.take(chosen.pairs)
    outcome = partial(
        Explanation, model.name, method, choice, corpus, training, explained, chosen.is_all
    )
    if len(explained) == 0:
        return outcome()

    texts = as_written(explained)
    _require_short(explained, texts)
    words = [[words_in(text, corpus.pretokenized) for text in pair] for pair in texts]
    lengths = [] if method == POOLING else [len(own) for pair in words for own in pair]
    altered, long = sum(map(most_predictions, lengths)), sum(n > WORD_BY_WORD for n in lengths)
    announce(Cost(len(texts) + altered, len(texts), long))
    cues = cues_in(explained, corpus, training)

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
