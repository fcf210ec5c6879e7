"""The methods of `leakage` and of `split`."""

from collections.abc import Iterator

from bias_audit.data.unlabelled import has_labels
from bias_audit.render import methods as wording
from bias_audit.render.methods import joined, named
from bias_audit.render.numbers import count
from bias_audit.render.view import View

_SAME_SENTENCE = (
    "Sentences were compared without regard to case, spacing, punctuation or Unicode form, and "
    "pairs with no gold label were included."
)
_GROUPINGS = {
    "sentence": "Pairs that share any sentence, or are near-duplicates, were kept in one split.",
    "premise_and_near_duplicate": "Pairs that share {premise}, or are near-duplicates, were kept "
    "in one split.",
    "premise": "Pairs that share {premise} were kept in one split, and so were near-duplicates, "
    "except in groups that were too large to stay whole.",
}


def leakage(view: View) -> Iterator[str]:
    evals = view.figures()["evals"]
    splits = joined(named(each["corpus"]) for each in evals)
    yield f"We checked {splits} for leakage from {named(view.corpus)} with {wording.PROGRAM}."
    yield wording.tokens(view.corpus)
    yield from matching()
    if len(evals) > 1:
        yield "The evaluated splits were compared with each other in the same way."
    if any(each["remembering"] for each in evals):
        yield (
            "To measure what a leak is worth, we scored a predictor that copies the commonest "
            "label of the matching training pairs (for a near-duplicate, that of the first), and "
            "otherwise gives the commonest training label. It was scored on the labelled pairs. "
            "Its accuracy has a 95% Wilson interval [@wilson1927], and its gain over always "
            "giving that label has the interval of @bonett2012. Both are widened by a design "
            "effect for pairs that share a sentence [@kish1965]."
        )
    if any(each["models"] for each in evals):
        yield (
            "A model's accuracy was measured on the leaked pairs and on the rest, and the "
            "difference has the interval of @newcombe1998."
        )


def matching() -> Iterator[str]:
    yield (
        "An evaluated pair is leaked if the training corpus has the same two sentences, in either "
        "order, or a near-duplicate of the pair."
    )
    yield _SAME_SENTENCE
    yield wording.NEAR_DUPLICATES
    yield "Pairs that share only a sentence with the training corpus were counted apart."


def split(view: View) -> Iterator[str]:
    figures = view.figures()
    splits = joined(
        f"{each['name']} ({count(each['pairs'], 'pair')})" for each in figures["splits"]
    )
    shares = joined(f"{100 * each['share_asked_for']:g}%" for each in figures["splits"])
    yield f"We divided {named(view.corpus)} into {splits} with {wording.PROGRAM}."
    yield _GROUPINGS[figures["grouped_by"]].format(premise=view.corpus.scheme.the("premise"))
    yield _SAME_SENTENCE
    yield wording.NEAR_DUPLICATES
    of_what = "each label" if has_labels(view.corpus) else "the pairs"
    yield (
        f"The resulting {count(figures['groups'], 'group')} were dealt out whole and at random "
        f"(seed {view.settings()['seed']}), aiming at {shares} of {of_what}."
    )
    if dropped := figures["dropped"]["near_duplicate"]:
        yield (
            f"Where two splits then had near-duplicates, the larger split dropped its own: "
            f"{count(dropped, 'pair')} in all."
        )
