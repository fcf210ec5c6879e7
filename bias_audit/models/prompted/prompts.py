"""What a prompt is, and the default one for each known task."""

import re
from dataclasses import dataclass
from pathlib import Path

from bias_audit.core.errors import BiasAuditError, listed, option
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import (
    FACT_VERIFICATION,
    NLI,
    OTHER_TASK,
    PARAPHRASE,
    TWO_WAY_NLI,
    LabelScheme,
    require_names,
    scheme_of,
    spelling,
)

_PLACEHOLDER = re.compile(r"\{(premise|hypothesis)\}")


@dataclass(frozen=True)
class Prompt:
    name: str
    template: str  # with {premise} and {hypothesis}
    answers: dict[str, str]  # by label
    chat: bool = True  # whether to use the model's chat template, if it has one
    paths: tuple[Path, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.answers)


def fill(template: str, premise: str, hypothesis: str) -> str:
    """In one pass, so that a sentence which holds `{hypothesis}` stays as it is."""
    sentences = {"premise": premise, "hypothesis": hypothesis}
    return _PLACEHOLDER.sub(lambda match: sentences[match[1]], template)


def _built_in(name: str, scheme: LabelScheme, template: str, *answers: str) -> Prompt:
    return Prompt(name, template, dict(zip(scheme.labels, answers, strict=True)))


_NLI = _built_in(
    "nli",
    NLI,
    "{premise}\nQuestion: {hypothesis} True, False, or Neither?\nAnswer:",
    *("True", "Neither", "False"),
)
_TWO_WAY_NLI = _built_in(
    "two-way-nli",
    TWO_WAY_NLI,
    "{premise}\nQuestion: {hypothesis} True or False?\nAnswer:",
    *("True", "False"),
)
_FACT_VERIFICATION = _built_in(
    "fact-verification",
    FACT_VERIFICATION,
    "Evidence: {premise}\nClaim: {hypothesis}\n"
    "Question: Given the evidence, is the claim True, False, or Neither?\nAnswer:",
    *("True", "Neither", "False"),
)
_PARAPHRASE = _built_in(
    "paraphrase",
    PARAPHRASE,
    "Sentence 1: {premise}\nSentence 2: {hypothesis}\n"
    "Question: Do both sentences mean the same thing?\nAnswer:",
    *("yes", "no"),
)
BUILT_IN = {each.name: each for each in (_NLI, _TWO_WAY_NLI, _FACT_VERIFICATION, _PARAPHRASE)}


def prompt_for(corpus: Corpus, chosen: Prompt | None) -> Prompt:
    """The user's prompt if it fits the task, and with none chosen the task's default."""
    scheme = corpus.scheme
    # A prompt with an answer for each integer says itself what they mean.
    if chosen is None or not set(scheme.labels) <= set(map(spelling, chosen.labels)):
        require_names("A prompt", corpus)
    if chosen is not None:
        _require_fit(chosen, scheme)
        _require_answers(chosen, corpus)
        return chosen
    if scheme.task == OTHER_TASK:
        raise BiasAuditError(
            f"There is no default prompt for the labels {listed(scheme.labels)}. Write a file with "
            f"a template and an answer for each, and give it with {option('prompt')}."
        )
    if scheme.is_nli:
        return _TWO_WAY_NLI if scheme.is_two_way else _NLI
    return _FACT_VERIFICATION if scheme.is_inference else _PARAPHRASE


def _require_fit(prompt: Prompt, scheme: LabelScheme) -> None:
    answered, wanted = set(map(spelling, prompt.labels)), set(map(spelling, scheme.labels))
    both_infer = scheme.is_inference and scheme_of(prompt.labels).is_inference
    # A task of the user's own may have labels that these pairs happen to lack.
    has_more = scheme.task == OTHER_TASK and answered >= wanted
    if not (both_infer or has_more or answered <= wanted):
        raise BiasAuditError(
            f"The prompt {prompt.name} has answers for the labels {listed(prompt.labels)}, and the "
            f"corpus has {listed(scheme.labels)}. Give an answer for each of the corpus's labels, "
            'as LABEL = "ANSWER".'
        )


def _require_answers(prompt: Prompt, corpus: Corpus) -> None:
    """The pairs of a label with no answer would all count as the model's mistakes."""
    own = scheme_of(prompt.labels)
    scale = own if own.is_two_way else corpus.scheme
    answered = set(map(own.counterparts(scale).get, prompt.labels))
    gold = corpus.scheme.counterparts(scale)
    lacking = [each for each in corpus.label_names if each in gold and gold[each] not in answered]
    if lacking:
        skipping = option("label_names", ",".join(f"{label}=-" for label in lacking))
        raise BiasAuditError(
            f"The prompt {prompt.name} has no answer for {listed(lacking)}, so every such pair of "
            f'{corpus.name} would count as wrong. Add a line LABEL = "ANSWER" to its answers, or '
            f"read the corpus without those pairs: {skipping}."
        )
