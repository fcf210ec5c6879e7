"""Which view shows which shortcut."""

from typing import Any

from bias_audit.analyzers.antonyms_view import AntonymsView
from bias_audit.analyzers.baseline_view import BaselineView
from bias_audit.analyzers.containment_view import ContainmentView
from bias_audit.analyzers.embedded_view import EmbeddedView
from bias_audit.analyzers.length_view import LengthView
from bias_audit.analyzers.negation_view import NegationView
from bias_audit.analyzers.ngrams_view import NgramsView
from bias_audit.analyzers.overlap_view import OverlapView
from bias_audit.analyzers.own_cues_view import OwnCueView, OwnNumberView
from bias_audit.analyzers.shared_words_view import ChangesView, ContentWordsView, WordOrderView
from bias_audit.analyzers.shortcut import CueShortcut, NumericShortcut, Shortcut
from bias_audit.analyzers.shortcut_kinds import BinsView, CueView, RuleView
from bias_audit.analyzers.shortcuts.antonyms import Antonyms
from bias_audit.analyzers.shortcuts.baseline import Baseline
from bias_audit.analyzers.shortcuts.changes import Changes
from bias_audit.analyzers.shortcuts.containment import Containment
from bias_audit.analyzers.shortcuts.embedded import Embedded
from bias_audit.analyzers.shortcuts.length import Length
from bias_audit.analyzers.shortcuts.negation import Negation
from bias_audit.analyzers.shortcuts.ngrams import Ngrams
from bias_audit.analyzers.shortcuts.overlap import Overlap
from bias_audit.analyzers.shortcuts.own_cues import OwnCue, OwnNumber
from bias_audit.analyzers.shortcuts.shared_words import ContentWords, WordOrder
from bias_audit.analyzers.shortcuts.surface import Surface
from bias_audit.analyzers.surface_view import SurfaceView
from bias_audit.analyzers.views import ShortcutView

# A shortcut that is not listed gets the view of its nearest base class.
_VIEWS: dict[type, type[ShortcutView[Any]]] = {
    Antonyms: AntonymsView,
    Baseline: BaselineView,
    Changes: ChangesView,
    Containment: ContainmentView,
    ContentWords: ContentWordsView,
    Embedded: EmbeddedView,
    Length: LengthView,
    Negation: NegationView,
    Ngrams: NgramsView,
    Overlap: OverlapView,
    OwnCue: OwnCueView,
    OwnNumber: OwnNumberView,
    Surface: SurfaceView,
    WordOrder: WordOrderView,
    CueShortcut: CueView,
    NumericShortcut: BinsView,
    Shortcut: RuleView,
}


def view_of(name: str, shortcut: Shortcut, examples: int) -> ShortcutView[Any]:
    view = next(_VIEWS[kind] for kind in type(shortcut).__mro__ if kind in _VIEWS)
    return view(name, shortcut, examples)
