"""The methods of one or several shortcuts, put together from their views' sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from bias_audit.core.records import keys_of
from bias_audit.core.stats import Test
from bias_audit.data.folds import FOLDS
from bias_audit.render import methods as wording

if TYPE_CHECKING:
    from bias_audit.analyzers.views import ShortcutView

FOLDING = (
    f"{FOLDS}-fold cross-validation, with folds that keep pairs that share a sentence together as "
    "far as the corpus allows"
)
_TESTS_OF_COUNTS = {
    "chi-square": "Pearson's chi-square test",
    "fisher": "Fisher's exact test",
    "monte-carlo": "a Monte Carlo chi-square test",
}


def of_audit(view: ShortcutView[Any], by: str | None) -> Iterator[str]:
    yield f"We audited {wording.named(view.corpus)} with {wording.PROGRAM}."
    if view.reads_tokens:
        yield wording.tokens(view.corpus, keeps_case=bool(view.settings().get("paper")))
    yield view.method()
    yield from statistics([view])
    if by:
        yield view.method_of_parts(by)


def definitions_and_rules(views: Mapping[str, ShortcutView[Any]]) -> Iterator[str]:
    """What each shortcut is, and the rule behind its gain."""
    for view in views.values():
        yield from filter(None, [view.method_among(views), view.rule])


def statistics(views: Sequence[ShortcutView[Any]]) -> Iterator[str]:
    """How the audits' own tables were computed."""
    yield from dict.fromkeys(sentence for view in views for sentence in view.statistics())
    used = {test.name for view in views for test in _tests_in(view.figures())}
    if tests := [words for name, words in _TESTS_OF_COUNTS.items() if name in used]:
        sparse = " where counts were small" if "chi-square" in used and len(tests) > 1 else ""
        yield f"Association with the label was tested by {', or by '.join(tests)}{sparse}."
    if any(view.gives_shares for view in views):
        yield wording.WILSON
    yield wording.SHARED_SENTENCES


def _tests_in(record: Any) -> Iterator[Test]:
    """However deep."""
    if isinstance(record, Test):
        yield record
    elif isinstance(record, dict | list):
        for each in record.values() if isinstance(record, dict) else record:
            yield from _tests_in(each)
    else:
        for key in keys_of(record.__class__):
            yield from _tests_in(getattr(record, key.attribute))
