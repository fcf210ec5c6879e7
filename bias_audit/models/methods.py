"""How a model was run, and the methods of `train`."""

from collections.abc import Iterator, Mapping
from typing import Any

from bias_audit.render import methods as wording
from bias_audit.render.methods import joined, named, without_folders
from bias_audit.render.numbers import count
from bias_audit.render.view import View

_POOLINGS = {"max": "max pooling", "max-zero": "max pooling (floored at 0)", "mean": "mean pooling"}
_OPTIMIZERS = {"adam": "Adam [@kingma2015]", "sgd": "stochastic gradient descent"}


def how_it_ran(name: str, settings: Mapping[str, Any]) -> Iterator[str]:
    """Nothing for saved predictions or a user's object, of which no more is known."""
    if "prompt" in settings:
        prompt = settings["prompt"]
        template = prompt["template"].replace("\n", " / ")
        yield (
            f'The language model {name} ({settings["dtype"]}) was given the prompt "{template}"'
            f"{' in its chat template' if prompt['chat'] else ''}. Its prediction is whichever of "
            f"{wording.quoted(prompt['answers'].values())} has the highest log-likelihood."
        )
        if settings["calibrate"]:
            yield "Each answer's mean log-likelihood on fixed reference pairs was subtracted first."
    elif "arch" in settings:
        kind = "InferSent [@conneau2017]" if settings["arch"] == "infersent" else "a bag of words"
        yield f"The model {name} is {kind}, with {_POOLINGS[settings['pooling']]}."
    elif "dtype" in settings:
        yield f"The classifier {name} was run in {settings['dtype']}."


def train(view: View) -> Iterator[str]:
    settings, figures = view.settings(), view.figures()
    epochs = figures["epochs"]
    start = "a sentence-pair classifier"
    if settings["init"]:
        start += f", starting from {without_folders(settings['init'])[0]},"
    yield f"We trained {start} on {named(view.corpus)} with {wording.PROGRAM}."
    yield from _network(settings)
    yield from _optimisation(settings)
    dev, *evals = view.other_corpora()
    held_out = (
        f"{count(len(dev), 'pair')} that were held out by {view.corpus.scheme.noun('premise')}"
    )
    yield (
        f"Of {count(len(epochs) - 1, 'epoch')}, we kept epoch {figures['best_epoch']}, which was "
        f"the most accurate on {held_out if settings['dev'] == 'held out' else named(dev)}."
    )
    if evals:
        yield f"The model was also scored on {joined(map(named, evals))}."
    yield "Accuracies have 95% Wilson intervals [@wilson1927]."
    yield wording.SHARED_SENTENCES


def _network(settings: Mapping[str, Any]) -> Iterator[str]:
    source = "learnt"
    if settings["vectors"] != "learnt":
        source = f"fixed, from {without_folders(str(settings['vectors']))[0]}"
    vectors = f"{settings['word_dim']}-dimensional word vectors ({source})"
    if settings["arch"] == "infersent":
        yield (
            f"As in InferSent [@conneau2017], a BiLSTM with {settings['width']} units in each "
            f"direction and {_POOLINGS[settings['pooling']]} encodes each sentence from {vectors}."
        )
    else:
        yield f"Each sentence is encoded by {_POOLINGS[settings['pooling']]} of its {vectors}."
    yield (
        "The two sentence vectors, their absolute difference and their product go to a classifier "
        f"with two {settings['head']} hidden layers of {settings['head_width']} units."
    )
    if settings["freeze_encoder"]:
        yield "Only that classifier was trained."


def _optimisation(settings: Mapping[str, Any]) -> Iterator[str]:
    loss = "the cross-entropy"
    if settings["weight_column"]:
        loss += f', weighted by the column "{settings["weight_column"]}",'
    clipping = ""
    if settings["max_grad_norm"]:
        clipping = f", with gradients clipped to a norm of {settings['max_grad_norm']:g}"
    yield (
        f"We minimised {loss} by {_OPTIMIZERS[settings['optimizer']]} in batches of "
        f"{settings['batch_size']}{clipping} (seed {settings['seed']}). The learning rate began at "
        f"{settings['learning_rate']:g}, was multiplied by {settings['decay']:g} after each epoch, "
        f"and was divided by {settings['shrink']:g} whenever the development accuracy did not "
        "improve."
    )


_NOT_IN_SIGNATURE = ("assumed", "prompt", "prompts_too_long")  # findings, or too long to quote


def signed_settings(prefix: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Each under a name such as `model1.dtype`."""
    return {f"{prefix}.{k}": value for k, value in settings.items() if k not in _NOT_IN_SIGNATURE}
