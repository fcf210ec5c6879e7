"""Pairs in which every word of the hypothesis is in the premise, after HANS (McCoy et al. 2019).

Each pair is filed under the narrowest heuristic that fits it. In `constituent` the hypothesis is
a clause of the premise, in `subsequence` some other run of its words, and in `overlap` neither.
"""

from bias_audit.data.schemes import ENTAILMENT, TWO_WAY_NLI
from bias_audit.probe.suites.suite import Heuristic, Item, Suite
from bias_audit.probe.suites.templates import Template, Templates, template
from bias_audit.probe.suites.words import scene

NOT_ENTAILMENT = TWO_WAY_NLI.labels[1]


def _twins(heuristic: str, entailed: tuple[str, str], not_entailed: tuple[str, str]) -> Template:
    return template(
        scene,
        Item(*entailed, ENTAILMENT, f"{heuristic} entailed"),
        Item(*not_entailed, NOT_ENTAILMENT, f"{heuristic} not entailed"),
    )


def _overlap(premise: str, *, yes: str, no: str) -> Template:
    """One premise, with a hypothesis that it entails and one that it does not."""
    return _twins("overlap", (premise, yes), (premise, no))


def _subsequence(hypothesis: str, *, yes: str, no: str) -> Template:
    """One hypothesis, with a premise that entails it and one that does not."""
    return _twins("subsequence", (yes, hypothesis), (no, hypothesis))


def _constituent(frame: str, *, yes: str, no: str) -> Template:
    """The words that take the place of `_` decide whether the frame asserts its clause."""
    clause = "the {a} {thanked} the {b}"
    premise = frame.replace("CLAUSE", clause)
    return _twins(
        "constituent", (premise.replace("_", yes), clause), (premise.replace("_", no), clause)
    )


TEMPLATES = {
    # In each `no`, someone else does the act or undergoes it.
    "passive": _overlap(
        "the {a} was {thanked} by the {b}",
        yes="the {b} {thanked} the {a}",
        no="the {a} {thanked} the {b}",
    ),
    "cleft": _overlap(
        "it was the {a} that the {b} {thanked}",
        yes="the {b} {thanked} the {a}",
        no="the {a} {thanked} the {b}",
    ),
    "dative": _overlap(
        "the {a} [sent|gave|sold|handed|showed] a [book|map|ticket|photo] to the {b}",
        yes="the {a} [sent|gave|sold|handed|showed] the {b} a [book|map|ticket|photo]",
        no="the {b} [sent|gave|sold|handed|showed] the {a} a [book|map|ticket|photo]",
    ),
    "phrase after the subject": _overlap(
        "the {a} [near|behind|beside] the {b} {thanked} the {c}",
        yes="the {a} {thanked} the {c}",
        no="the {a} {thanked} the {b}",
    ),
    "subject relative": _overlap(
        "the {a} who {thanked} the {b} {warned} the {c}",
        yes="the {a} {thanked} the {b}",
        no="the {b} {thanked} the {a}",
    ),
    "object relative": _overlap(
        "the {a} that the {b} {thanked} {sang}",
        yes="the {b} {thanked} the {a}",
        no="the {a} {thanked} the {b}",
    ),
    "two subjects": _overlap(
        "the {a} and the {b} {thanked} the {c}",
        yes="the {a} {thanked} the {c}",
        no="the {a} {thanked} the {b}",
    ),
    "two objects": _overlap(
        "the {a} {thanked} the {b} and the {c}",
        yes="the {a} {thanked} the {c}",
        no="the {b} {thanked} the {c}",
    ),
    "two verbs": _overlap(
        "the {a} {thanked} the {b} and {warned} the {c}",
        yes="the {a} {warned} the {c}",
        no="the {b} {warned} the {c}",
    ),
    "noun before the verb": _subsequence(
        "the {b} {thanked} the {c}",
        yes="the {a} and the {b} {thanked} the {c}",
        no="the {a} [near|behind|beside] the {b} {thanked} the {c}",
    ),
    "relative clause": _twins(
        "subsequence",
        ("the {a} {thanked} the {b} who {warned} the {c}", "the {a} {thanked} the {b}"),
        ("the {a} who {thanked} the {b} {warned} the {c}", "the {b} {warned} the {c}"),
    ),
    # In these three, `no` has the words but not as a clause: "knew the judge had arrived" is not
    # about knowing the judge.
    "object or clause": _subsequence(
        "the {a} [knew|believed|heard|understood] the {b}",
        yes="the {a} [knew|believed|heard|understood] the {b} who had [retired|arrived|moved]",
        no="the {a} [knew|believed|heard|understood] the {b} had [retired|arrived|moved]",
    ),
    "object or next subject": _subsequence(
        "the {a} [left|paid|called] the {b}",
        yes="when the {a} [left|paid|called] the {b} and the {c}, everyone {sang}",
        no="when the {a} [left|paid|called], the {b} and the {c} {sang}",
    ),
    "reduced relative": _subsequence(
        "the {a} [paid|taught|served|helped] in the {park}",
        yes="the {a} [paid|taught|served|helped] in the {park} and {thanked} the {b}",
        no="the {a} [paid|taught|served|helped] in the {park} was {thanked} by the {b}",
    ),
    # To thank the nurse's cousin is not to thank the nurse.
    "possessive": _subsequence(
        "the {a} {thanked} the {b}",
        yes="the {a} {thanked} the {b} and a [friend|cousin|neighbor|colleague]",
        no="the {a} {thanked} the {b}'s [friend|cousin|neighbor|colleague]",
    ),
    # "A or B" does not assert A, here or in "either clause".
    "either object": _subsequence(
        "the {a} {thanked} the {b}",
        yes="the {a} {thanked} the {b} and the {c}",
        no="the {a} {thanked} the {b} or the {c}",
    ),
    "neither subject": _subsequence(
        "the {b} {sang}",
        yes="both the {a} and the {b} {sang}",
        no="neither the {a} nor the {b} {sang}",
    ),
    "determiner": _subsequence(
        "{a}s {thanked} the {b}",
        yes="[some|several|many|three] {a}s {thanked} the {b}",
        no="no {a}s {thanked} the {b}",
    ),
    # "If", "unless", "maybe" and "or so she claimed" do not assert their clause.
    "condition": _constituent(
        "_ CLAUSE, the {c} {sang}", yes="[because|although|after]", no="[if|unless]"
    ),
    "consequence": _constituent(
        "_ the {c} {sang}, CLAUSE", yes="[because|although|after]", no="[if|unless]"
    ),
    "either clause": _constituent("CLAUSE, _ the {c} {sang}", yes="[and|but]", no="or"),
    "belief": _constituent(
        "the {c} _ that CLAUSE",
        yes="[knew|realized|remembered|forgot|regretted]",
        no="[hoped|thought|assumed|dreamed|suspected]",
    ),
    "question": _constituent(
        "the {c} _ CLAUSE",
        yes="[discovered|proved|noticed|revealed] that",
        no="[asked|wondered] whether",
    ),
    "adverb": _constituent(
        "_ CLAUSE",
        yes="[clearly|fortunately|unfortunately|of course],",
        no="[perhaps|maybe|supposedly,|hopefully,]",
    ),
    "adjective": _constituent(
        "it is _ that CLAUSE",
        yes="[true|certain|obvious|fortunate]",
        no="[false|possible|doubtful|unlikely]",
    ),
    "noun": _constituent(
        "the _ that CLAUSE [amused|worried|annoyed] the {c}",
        yes="fact",
        no="[rumor|claim|suggestion|possibility]",
    ),
    "afterthought": _constituent(
        "CLAUSE, _", yes="as the {c} [knows|discovered]", no="or so the {c} [thinks|claimed]"
    ),
}


def _heuristic(name: str, rule: str, *special_case_of: str) -> Heuristic:
    return Heuristic(
        name,
        rule,
        ENTAILMENT,
        helps=lambda item: item.type == f"{name} entailed",
        misleads=lambda item: item.type == f"{name} not entailed",
        special_case_of=special_case_of,
        only_label=ENTAILMENT,
    )


SUITE = Suite(
    "Hypotheses made only of the premise's words, entailed or not, after McCoy et al. 2019.",
    Templates(TEMPLATES, draws=29),
    (
        _heuristic("overlap", "a hypothesis made of the premise's words is entailed"),
        _heuristic("subsequence", "a run of the premise's words is entailed", "overlap"),
        _heuristic("constituent", "a clause of the premise is entailed", "overlap", "subsequence"),
    ),
)
