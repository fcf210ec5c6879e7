"""The methods paragraphs of `mend`."""

from collections.abc import Iterator, Mapping
from typing import Any

from bias_audit.analyzers.shortcuts.embedded import Embedded
from bias_audit.analyzers.views import ShortcutView, definitions_and_rules
from bias_audit.mending.features import OVERLAPS
from bias_audit.mending.outcome import Mending
from bias_audit.mending.proof import JUDGES
from bias_audit.mending.published import MOST_TO_TRAIN_ON
from bias_audit.render.numbers import count
from bias_audit.render.terms import PROGRAM, joined, named, points, tokens
from bias_audit.reporting.methods import GAIN, LUCK

_BALANCE = (
    "so that no feature is associated with any label, while the labels keep their shares. The "
    "features are the shortcuts' categories and their rules' held-out probabilities and, more "
    "loosely, any single n-grams and marks that those rules use."
)
_FILTERS = {
    "balance": f"Each remaining pair was kept at random, with a probability chosen {_BALANCE}",
    "z-filter": "The remaining pairs were z-filtered [@wu2022] on the shortcuts' features: taken "
    "in batches, a pair was rejected if it had one of the 20 features with the highest z-statistic "
    "for its label among the pairs accepted so far.",
    "aflite": "The remaining pairs were filtered by AFLite [@lebras2020], on {features}. In each "
    "round, 64 least-squares models were each fitted to a random tenth of the pairs, but to no "
    f"more than {MOST_TO_TRAIN_ON:,}, and the most predictable 2% of the corpus was dropped, "
    "until few pairs were predicted rightly 75% of the time or a third were left.",
}


def paragraphs(mending: Mending, views: Mapping[str, ShortcutView[Any]]) -> list[Iterator[str]]:
    return [_shortcuts(mending, views), _filter(mending), _proof(mending)]


def _shortcuts(mending: Mending, views: Mapping[str, ShortcutView[Any]]) -> Iterator[str]:
    role = "test" if mending.proof.is_of_test else "training"
    yield (
        f"We mended the {role} corpus {named(mending.corpus)} with {PROGRAM} (seed "
        f"{mending.settings.seed}), aiming to remove {count(len(views), 'shortcut')}."
    )
    yield tokens(mending.corpus)
    yield GAIN
    yield from definitions_and_rules(views)


def _filter(mending: Mending) -> Iterator[str]:
    counts, weighting, shortcuts = mending.left_out, mending.weighting, mending.shortcuts
    reasons = [
        count(counts.duplicate, "duplicate"),
        f"{count(counts.conflicting, 'pair')} whose copies differ in label",
    ]
    if others := mending.other_corpora:
        of_others = joined(map(named, others), "or")
        reasons.append(f"{count(counts.leaked, 'pair')} that (nearly) repeat one of {of_others}")
    yield f"We first {'gave a weight of 0 to' if weighting else 'dropped'} {joined(reasons)}."
    if not mending.had_shortcuts:
        yield "No shortcut was shown to matter, so nothing more was changed."
    elif weighting:
        yield f"The remaining pairs were weighted {_BALANCE}"
    else:
        features = "the shortcuts' categories and their rules' probabilities in place of embeddings"
        if any(isinstance(each, Embedded) for each in shortcuts.values()):
            features = f"the embeddings of {mending.corpus.scheme.the('hypothesis')}"
        yield _FILTERS[mending.settings.method].format(features=features)
    is_balanced = mending.had_shortcuts and mending.settings.method == "balance"
    if is_balanced and shortcuts.keys() >= set(OVERLAPS):
        yield (
            "One more feature was a logistic regression on the deciles of several measures of "
            "overlap at once: the shares and counts of word stems, and of runs of two and three "
            "words, that the sentences have in common or lack."
        )
    is_tuned = is_balanced and not mending.proof.is_of_test
    if is_tuned and any(each.is_word_model for each in shortcuts.values()):
        yield (
            "Where a model of the words still beat chance after that, the words that it had "
            "found were left leaning the other way, by an amount that was tuned on held-out pairs."
        )
    if weighting:
        size = count(round(weighting.effective_sample_size), "pair")
        yield f"The effective sample size [@kish1965] is {size}."
    else:
        yield f"This left {count(mending.kept.sum(), 'pair')}."


def _proof(mending: Mending) -> Iterator[str]:
    control = "a random subset with as many pairs of each label"
    if mending.weighting:
        control = "the corpus with the same weights shuffled within each label"
    versions = f"the original corpus, the mended one, and {control}"
    others = [named(corpus) for corpus in mending.other_corpora]
    if mending.proof.is_of_test:
        yield (
            f"To test the result, the rules were learnt from {others[0]} and scored on {versions}. "
            "The pairs were chosen by these same rules, so their gains are no independent evidence."
        )
    else:
        scored = joined(others) if others else "held-out pairs that played no part in the mending"
        yield f"To test the result, the rules were learnt from {versions}, and scored on {scored}."
    uncounted = mending.proof.mended.uncounted
    first, second = (", which the verdict leaves out" if j in uncounted else "" for j in JUDGES)
    yield (
        "Two judges that the mending does not use were trained and scored in the same way. One is "
        "a logistic regression on the character 3- and 4-grams of "
        f"{mending.corpus.scheme.the('hypothesis')}{first}. The other is gradient-boosted trees on "
        "the character n-grams that the sentences share, within and across words, and on how far "
        f"shared words move{second}."
    )
    yield LUCK
    yield (
        "The aim is met if every gain's 95% interval, which allows for pairs that share a sentence "
        f"[@aronow2015], lies within {points(mending.settings.tolerance)} of chance. It is not met "
        "if some gain is shown to lie further out, after Bonferroni's correction. Nothing is "
        "claimed about rules other than these."
    )
