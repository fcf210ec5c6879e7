"""Installed fonts for the characters that matplotlib's own font lacks, such as Chinese."""

import unicodedata
from collections.abc import Iterable
from functools import cache

import matplotlib
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from bias_audit.core.errors import listed, warn

_REGULAR_WEIGHT = 400


def find_fonts_for(texts: Iterable[Text]) -> None:
    """Give each text the fonts that it needs, and warn of characters that no font has."""
    lacking = {text: missing for text in texts if (missing := _missing_from_own_font(text))}
    left: set[str] = set().union(*lacking.values())
    families = []
    while left:
        family, found = max(
            ((name, left & characters) for name, characters in _installed_fonts().items()),
            key=lambda each: len(each[1]),
        )
        if not found:
            warn(
                f"No installed font has {listed(sorted(left), 5)}, so the figure shows boxes. "
                "Install a font that does, such as one of the Noto fonts, and then delete "
                f"matplotlib's list of fonts, fontlist-*.json in {matplotlib.get_cachedir()}."
            )
            break
        families.append(family)
        left -= found
    for text in lacking:
        # Many such fonts have no bold, of which matplotlib would complain.
        text.set(fontfamily=[*text.get_fontfamily(), *families], fontweight="normal")


def _missing_from_own_font(text: Text) -> set[str]:
    if text.get_text().isascii():
        return set()
    # Spaces and the marks that join or vary characters need no glyph.
    drawn = {c for c in text.get_text() if c.isprintable() and not _is_variation_selector(c)}
    return drawn - _characters_of(findfont(text.get_fontproperties()))


def _is_variation_selector(character: str) -> bool:
    return unicodedata.name(character, "").startswith("VARIATION SELECTOR")


@cache
def _installed_fonts() -> dict[str, frozenset[str]]:
    """The characters of each family. Sans-serif ones come first, to win ties."""
    regular = (
        f for f in fontManager.ttflist if f.style == "normal" and f.weight == _REGULAR_WEIGHT
    )
    # Last Resort has a placeholder for every character.
    families = {font.name for font in regular if not font.name.startswith("Last Resort")}
    in_order = sorted(families, key=lambda name: ("Sans" not in name, name))
    return {name: _characters_of(findfont(FontProperties(family=[name]))) for name in in_order}


@cache
def _characters_of(path: str) -> frozenset[str]:
    return frozenset(map(chr, get_font(path).get_charmap()))
