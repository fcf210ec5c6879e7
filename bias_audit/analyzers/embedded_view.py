"""The view of the rule on a pretrained encoder's embedding of the hypothesis."""

from typing import Any

from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcut_kinds import RuleView
from bias_audit.analyzers.shortcuts.embedded import Embedded
from bias_audit.render.numbers import percent


class EmbeddedView(RuleView):
    shortcut: Embedded

    @property
    def title(self) -> str:
        return f"{self.scheme.noun('hypothesis').capitalize()} embedding"

    @property
    def why_not_checked(self) -> str:
        return "the encoder's vocabulary lacks much of the text"

    def meaning(self, gain: Gain) -> str:
        return (
            f"With {self.shortcut.embeddings.encoder}, the label can be guessed without reading "
            f"{self.scheme.the('premise')}: the balanced accuracy is "
            f"{percent(gain.chance + gain.value)}, where chance is {percent(gain.chance)}."
        )

    def remedy(self) -> str:
        return f"Use each {self.scheme.noun('hypothesis')}, or one like it, under every label."

    def settings(self) -> dict[str, Any]:
        return {"encoder": self.shortcut.embeddings.encoder}
