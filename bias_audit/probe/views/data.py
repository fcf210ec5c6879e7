"""The probe's figures as JSON, and as rows of a data table."""

from collections.abc import Sequence
from typing import Any

from bias_audit.core import stats
from bias_audit.data.schemes import LabelScheme
from bias_audit.models.protocol import Provenance
from bias_audit.probe.checks.check import Reliance
from bias_audit.probe.evaluation import Comparison, ModelScore
from bias_audit.probe.groups import GroupScore
from bias_audit.probe.profiles import Difference, Spread
from bias_audit.render.numbers import flat, flat_test, plain

NO_ANSWER_NAME = "(no answer)"


def in_words(found: Reliance) -> str:
    return found.verdict.replace("_", " ")


def verdict_json(found: Reliance) -> dict[str, Any]:
    return {
        **flat_test(found.test),
        "log10_pvalue_holm": found.corrected and found.corrected.log10_pvalue,
        "verdict": found.verdict,
        "not_checked": found.reason,
    }


def answer_name(answer: int, scale: LabelScheme) -> str:
    return [*scale.labels, NO_ANSWER_NAME][answer]


def answer_names(model: ModelScore, scale: LabelScheme) -> list[str]:
    """The columns of the model's confusion tables."""
    return [*scale.labels, NO_ANSWER_NAME] if model.is_unanswered.any() else list(scale.labels)


def group_json(
    score: GroupScore,
    corrected: stats.Test | None,
    true_labels: Sequence[str],
    answers: Sequence[str],
) -> dict[str, Any]:
    difference, test = score.asymmetry
    rows = dict(zip(score.group.scale.labels, score.confusion.tolist(), strict=True))
    only_entailed, only_opposed = score.discordant_on_entailment
    return {
        "name": score.group.name,
        "pairs": len(score.predicted),
        "accuracy": score.accuracy.value,
        "accuracy_interval": score.accuracy.interval,
        "confusion": {true: dict(zip(answers, rows[true], strict=False)) for true in true_labels},
        "asymmetry": {
            "test": test and test.name,
            "difference": difference and difference.value,
            "interval": difference and difference.interval,
            "log10_pvalue": test and test.log10_pvalue,
            "log10_pvalue_holm": corrected and corrected.log10_pvalue,
            "small": score.is_small,
        },
        "distribution_test": plain(score.distribution_test),
        "twins": {
            "count": len(score.on_twins[0]),
            "only_entailment_twin_called_entailment": only_entailed,
            "only_contradiction_twin_called_entailment": only_opposed,
            "both_right": plain(score.both_right),
        },
        "word_order": score.word_order(corrected),
    }


def group_record(score: GroupScore, corrected: stats.Test | None) -> dict[str, Any]:
    return {
        "group": score.group.name,
        "pairs": len(score.predicted),
        **flat("accuracy", score.accuracy),
        **flat("asymmetry", score.asymmetry[0]),
        **flat_test(score.asymmetry[1]),
        "log10_pvalue_holm": corrected and corrected.log10_pvalue,
        "word_order": score.word_order(corrected),
    }


def reliance_json(found: Reliance, is_beyond_reference: bool | None) -> dict[str, Any]:
    return {
        "source": found.source,
        "name": found.name,
        "size": plain(found.size),
        "pairs": found.pairs,
        **verdict_json(found),
        "beyond_reference": is_beyond_reference,
    }


def reliance_record(found: Reliance) -> dict[str, Any]:
    return {
        "reliance": found.name,
        "source": found.source,
        **flat("size", found.size),
        **verdict_json(found),
    }


def difference_json(difference: Difference) -> dict[str, Any]:
    return {
        "first": difference.models[0],
        "second": difference.models[1],
        "source": difference.reliances[0].source,
        "name": difference.reliances[0].name,
        "difference": plain(difference.effect.estimate),
        "log10_pvalue_holm": difference.corrected and difference.corrected.log10_pvalue,
        "relies_more": difference.relies_more,
    }


def spread_json(source: str, name: str, spread: Spread) -> dict[str, Any]:
    return {
        "source": source,
        "name": name,
        "models": len(spread.values),
        "mean": spread.mean,
        "standard_deviation": spread.standard_deviation,
        "lowest": spread.lowest,
        "highest": spread.highest,
    }


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "first": comparison.first.name,
        "second": comparison.second.name,
        "group": comparison.group,
        "only_first_right": comparison.only[0],
        "only_second_right": comparison.only[1],
        "difference": plain(comparison.difference),
        **flat_test(comparison.test),
        "log10_pvalue_holm": comparison.corrected and comparison.corrected.log10_pvalue,
    }


def provenance_json(provenance: Provenance | None) -> dict[str, Any] | None:
    if provenance is None:
        return None
    return {
        "source": provenance.source,
        "prediction_column": provenance.prediction_column,
        "by": provenance.matched_by,
        "columns": list(provenance.columns),
        "checked_columns": list(provenance.checked_columns),
        "assumed_labels": provenance.assumed_labels,
    }
