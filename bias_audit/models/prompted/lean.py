"""A prompted model's lean towards an answer: the pairs that measure it, and a warning about it.

These are never the probed pairs, so that an answer depends on its own pair alone. The content-free
inputs of Zhao et al. 2021 serve only where no task is known: a model may well hold that `N/A`
entails `N/A`, and that is no lean.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bias_audit.core.errors import warn
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import OTHER_TASK, LabelScheme, scheme_of
from bias_audit.models.prompted.prompts import Prompt
from bias_audit.models.protocol import NO_ANSWER

_RARE = 0.1  # of the pairs that have the label
_FEWEST_PAIRS = 20
_CONTENT_FREE = [(text, text) for text in ("N/A", "[MASK]", "")]

_ENTAILED, _NEUTRAL, _CONTRADICTED, _REWORDED = range(4)
_KINDS_OF_LABEL = {
    **dict.fromkeys(("entailment", "supports"), (_ENTAILED,)),
    **dict.fromkeys(("neutral", "not_enough_info"), (_NEUTRAL,)),
    **dict.fromkeys(("contradiction", "refutes"), (_CONTRADICTED,)),
    "not_entailment": (_NEUTRAL, _CONTRADICTED),
    "paraphrase": (_REWORDED,),
    "not_paraphrase": (_NEUTRAL,),
}
# Made up and model-labelled. Each premise has a hypothesis of each kind, in the order above.
_HYPOTHESES = {
    "A woman in a red coat is crossing a busy street.": (
        "A woman is outdoors.",
        "A woman in a red coat is late for work.",
        "The woman is lying in bed.",
        "A woman wearing a red coat walks across a crowded road.",
    ),
    "Two boys are kicking a ball on the beach.": (
        "Children are playing with a ball.",
        "The two boys on the beach are brothers.",
        "The beach is empty.",
        "On the beach, a pair of boys kick a ball.",
    ),
    "The company's profits fell by ten percent last year.": (
        "The company made less profit last year than before.",
        "The company closed two factories last year.",
        "The company's profits rose last year.",
        "Last year the firm's profits dropped by a tenth.",
    ),
    "The museum opened in 1952 and holds more than 4,000 paintings.": (
        "The museum has thousands of paintings.",
        "Most of the museum's paintings are Dutch.",
        "The museum first opened in 1990.",
        "Opened in 1952, the museum has over 4,000 paintings.",
    ),
    "I never drink coffee after lunch, because it keeps me awake.": (
        "Coffee affects my sleep.",
        "I drink tea after lunch.",
        "I have a coffee every afternoon.",
        "Since coffee stops me from sleeping, I do not have any after lunch.",
    ),
    "The council voted on Monday to build a new bridge over the river.": (
        "The council held a vote.",
        "The new bridge will take three years to build.",
        "The council rejected the plan for a bridge.",
        "On Monday, the council approved the building of a new bridge across the river.",
    ),
    "An old man sits on a bench and feeds the pigeons.": (
        "Somebody is giving food to birds.",
        "An old man comes to this bench every morning.",
        "The old man is running a race.",
        "Seated on a bench, an elderly man is feeding the pigeons.",
    ),
    "Maria moved to Lisbon after she had finished her degree in chemistry.": (
        "Maria studied chemistry.",
        "Maria found a job in Lisbon.",
        "Maria has never been to Lisbon.",
        "Once she had completed her chemistry degree, Maria went to live in Lisbon.",
    ),
    "Heavy rain delayed all flights from the airport for several hours.": (
        "Some flights left late.",
        "The passengers at the airport were given free meals.",
        "Every flight left the airport on time.",
        "Because of heavy rain, every flight from the airport was held up for hours.",
    ),
    "The novel was written by a Canadian teacher and won two prizes.": (
        "The novel won a prize.",
        "The novel was made into a film.",
        "The novel was written by a French sailor.",
        "A teacher from Canada wrote the novel, which received two awards.",
    ),
    "You must show a ticket before you board the train.": (
        "A ticket is needed for the train.",
        "Tickets for the train are cheaper at weekends.",
        "Anyone may board the train without a ticket.",
        "Before getting on the train, you have to present a ticket.",
    ),
    "The lake freezes in winter, and people skate on it.": (
        "There is ice on the lake in winter.",
        "People swim in the lake in summer.",
        "The lake stays warm all year.",
        "In winter the lake turns to ice and is used for skating.",
    ),
}


def reference_pairs(labels: Sequence[str]) -> list[tuple[str, str]]:
    """Equally many pairs of each label. A label with two kinds of hypothesis has them in turn."""
    if scheme_of(labels).task == OTHER_TASK:
        return _CONTENT_FREE
    return [
        (premise, hypotheses[kinds[number % len(kinds)]])
        for kinds in (_KINDS_OF_LABEL[label] for label in labels)
        for number, (premise, hypotheses) in enumerate(_HYPOTHESES.items())
    ]


def check_lean(
    name: str, prompt: Prompt, label_ids: Integers, corpus: Corpus, is_calibrated: bool
) -> list[str]:
    """Warn of a label that the model gives far less often than the gold labels have it.

    An even share would be the wrong measure, since a corpus may have no neutral pair at all.
    """
    own = scheme_of(prompt.labels)
    scale = own if own.is_two_way else corpus.scheme
    given = _counts(label_ids[label_ids != NO_ANSWER], prompt.labels, own, scale)
    gold = _counts(corpus.label_ids, corpus.label_names, corpus.scheme, scale)
    rare = [
        f"{label} for {count:,} of {len(corpus):,} pairs, where {gold[label]:,} have that label"
        for label, count in given.items()
        if gold[label] >= _FEWEST_PAIRS and count < _RARE * gold[label]
    ]
    if not rare:
        return []
    remedies = "another --prompt" if is_calibrated else "--calibrate, or another --prompt"
    message = (
        f"{name} answers {'; and '.join(rare)}. With this prompt it may lean away from an answer "
        f"whatever the pair. That would be no shortcut, and can swamp every figure. Try {remedies}."
    )
    return [warn(message)]


def _counts(
    label_ids: Integers, labels: Sequence[str], scheme: LabelScheme, scale: LabelScheme
) -> Counter[str]:
    """How often each label of the scale occurs. Those that none of `labels` means are left out."""
    counterparts, counts = scheme.counterparts(scale), Counter[str]()
    for label, count in zip(labels, np.bincount(label_ids, minlength=len(labels)), strict=True):
        if label in counterparts:
            counts[counterparts[label]] += int(count)
    return counts
