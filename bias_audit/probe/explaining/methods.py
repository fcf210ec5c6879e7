"""The methods of `explain`."""

from collections.abc import Iterator

from bias_audit.data.schemes import SIDES
from bias_audit.models.methods import how_it_ran
from bias_audit.render import methods as wording
from bias_audit.render.methods import named, without_folders
from bias_audit.render.numbers import count
from bias_audit.render.view import View


def explain(view: View) -> Iterator[str]:
    figures, settings = view.figures(), view.settings()
    (model,) = without_folders(figures["model"]["name"])
    pairs = count(len(figures["pairs"]), "pair")
    yield (
        f"We explained the predictions of {model} for {pairs} of {named(view.corpus)} with "
        f"{wording.PROGRAM}."
    )
    if "seed" in settings and len(figures["pairs"]) < len(view.corpus):
        among = " from those that the model gets wrong" if settings["wrong"] else ""
        yield f"The pairs were drawn at random{among} (seed {settings['seed']})."
    yield from how_it_ran(model, figures["model"]["settings"])
    if figures["method"] == "pooling":
        yield (
            "A word's importance is the share of the dimensions of its sentence's vector in which "
            "its state is the maximum [@conneau2017]. It ignores the classifier."
        )
    else:
        yield (
            "A word's importance is the fall in the probability of the predicted label when that "
            "word alone is left out [@li2016]."
        )
    words = (word for pair in figures["pairs"] for side in SIDES for word in pair[side])
    if any(word["span_words"] > 1 for word in words):
        yield (
            "In long sentences, spans were left out first, and only the most important were "
            "divided further; the words of an undivided span share its importance evenly."
        )
    if figures["words"]:
        size = "share" if figures["method"] == "pooling" else "effect on each label's probability"
        yield f"Words are ranked by their mean {size}, with no test."
    if figures["giveaways"] and figures["giveaways"]["difference"]:
        yield (
            f"Give-aways are the words of {view.corpus.scheme.the('hypothesis')} that are "
            f"significantly associated with a label in {named(figures['trained_on'])}. A word's "
            "standing is the share of the other words of its sentence that it outweighs. In pairs "
            "for which its label was predicted, each give-away was matched with up to five other "
            "words of similar training frequency. Mean standings were compared by a two-sided "
            "t-test over distinct words, with Holm's correction [@holm1979] for testing each label "
            "and all together."
        )
