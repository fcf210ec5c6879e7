"""The JSON of a model's scores on one corpus or suite. Each check has its own records."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from bias_audit.core import stats
from bias_audit.core.records import INLINE, ByLabel, Interval, LogP, Share
from bias_audit.models.protocol import ModelSettings, Provenance
from bias_audit.probe.groups import GroupScore
from bias_audit.render.examples import ExamplePair


class Asymmetry(NamedTuple):
    test: Annotated[str | None, "`mcnemar` if all the pairs are twins, and otherwise `fisher`."]
    difference: Annotated[
        Share | None, "How much more often entailment is given to entailments than contradictions."
    ]
    interval: Annotated[Interval | None, "Of that difference."]
    log10_pvalue: Annotated[LogP | None, "Its two-sided p."]
    log10_pvalue_holm: Annotated[LogP | None, "Corrected over the groups."]
    small: Annotated[bool | None, "Whether the difference is under 0.1 in size."]


class TwinCounts(NamedTuple):
    """Twins have one premise, the same hypothesis words in another order, and opposite labels."""

    count_: Annotated[int, "The sets of two twins."]
    only_entailment_twin_called_entailment: Annotated[int, "How many sets are so answered."]
    only_contradiction_twin_called_entailment: Annotated[int, "How many the other way round."]
    both_right: Annotated[stats.Estimate | None, "The sets in which the model gets both right."]


class GroupRecord(NamedTuple):
    name: Annotated[str, "The value that the group's pairs share."]
    pairs: Annotated[int, "Its size."]
    accuracy: Annotated[Share, "The pairs that the model got right."]
    accuracy_interval: Annotated[Interval, "Of that accuracy."]
    confusion: Annotated[ByLabel[ByLabel[int]], "The pairs by gold label, and then by answer."]
    asymmetry: Annotated[Asymmetry, "Whether the answers tell the two opposite labels apart."]
    distribution_test: Annotated[
        stats.Test | None,
        "Whether those two labels get different answers; in a task without them, all labels.",
    ]
    twins: Annotated[TwinCounts, "How it answers the pairs that only word order tells apart."]
    word_order: Annotated[
        str | None,
        "`blind`, `uses order`, `wrong way round` or `no consistent direction`, if it is tested.",
    ]

    @classmethod
    def of(
        cls,
        score: GroupScore,
        corrected: stats.Test | None,
        true_labels: Sequence[str],
        answers: Sequence[str],
    ) -> "GroupRecord":
        difference, test = score.asymmetry
        rows = dict(zip(score.group.scale.labels, score.confusion.tolist(), strict=True))
        twins = len(score.on_twins[0])
        return cls(
            name=score.group.name,
            pairs=len(score.predicted),
            accuracy=score.accuracy.value,
            accuracy_interval=score.accuracy.interval,
            confusion={true: dict(zip(answers, rows[true], strict=False)) for true in true_labels},
            asymmetry=Asymmetry(
                test=test.name if test else None,
                difference=difference.value if difference else None,
                interval=difference.interval if difference else None,
                log10_pvalue=test.log10_pvalue if test else None,
                log10_pvalue_holm=corrected.log10_pvalue if corrected else None,
                small=score.is_small,
            ),
            distribution_test=score.distribution_test,
            twins=TwinCounts(twins, *score.discordant_on_entailment, score.both_right),
            word_order=score.word_order(corrected),
        )


class UnansweredReply(NamedTuple):
    reply: Annotated[str, "The reply, or `(tied scores)`, `(failed request)` or `(refusal)`."]
    pairs: Annotated[int, "The pairs that got it."]


class WrongPair(NamedTuple):
    pair: Annotated[ExamplePair, INLINE]
    predicted_label: Annotated[str | None, "The model's answer."]


class ScoresRecord(NamedTuple):
    accuracy: Annotated[Share, "The pairs that the model got right. No answer counts as wrong."]
    accuracy_interval: Annotated[Interval, "Of that accuracy."]
    settings: Annotated[ModelSettings, "How the model was run."]
    vector_coverage: Annotated[Share | None, "The tokens that a checkpoint has a word vector for."]
    unanswered: Annotated[
        int, "The pairs with a reply that names no label, tied scores, or a failed request."
    ]
    unanswered_replies: Annotated[list[UnansweredReply], "The ten commonest such replies."]
    matched: Annotated[Provenance | None, "How saved predictions were joined to the pairs."]
    labels_matched: Annotated[ByLabel[str], "What each label of another task's model stands for."]
    groups: Annotated[list[GroupRecord], "For each value of `--by`, or else of a column `type`."]
    examples: Annotated[list[WrongPair], "With `--examples`, pairs that the model got wrong."]
