"""Cut text into the tokens that NLTK's Treebank tokenizer gives for each of its chunks."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa

from bias_audit.core.errors import BiasAuditError, option, shortened
from bias_audit.data.arrays import to_arrow
from bias_audit.data.private_import import PrivateImporter

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_HAN_OR_KANA = (
    "\u3005\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U000323af"
)
# Thai, Lao, Tibetan, Burmese and Khmer put no spaces between words either.
_OTHER_UNSPACED = "".join(map(chr, [*range(0x0E00, 0x10A0), *range(0x1780, 0x1800)]))
_OTHER_UNSPACED_LETTER = re.compile(f"[{_OTHER_UNSPACED}]")
_THEIR_MARKS = "".join(c for c in _OTHER_UNSPACED if unicodedata.category(c).startswith("M"))
_UNSPACED_LETTER = re.compile(f"([{_HAN_OR_KANA}{_OTHER_UNSPACED}][{_THEIR_MARKS}]*)")
# What NLTK would do to a plain word is known without asking it.
_PLAIN_WORD = re.compile(r"""(["(])?(\w+(?:-\w+)*)('s)?([.,;!?])?([")])?""")
_FUSED_WORDS = re.compile("cannot|gimme|gonna|gotta|lemme|wanna", re.IGNORECASE)
_SAMPLE_SENTENCES = 1_000
_NOTABLE_SHARE = 0.03  # low enough for XNLI, where one language in 15 is Thai


def normalised(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES)


def tokenize(text: str, pretokenized: bool = False) -> list[str]:
    if text.isascii() and text.isalnum() and not _FUSED_WORDS.search(text):
        return [text]
    text = normalised(text)
    if pretokenized:
        return text.split()
    return [token for chunk in chunks_of(text) for token in _chunk_tokens(chunk)]


def chunks_of(text: str) -> list[str]:
    """The pieces between white space. In a script that has no spaces, each letter stands alone."""
    return (text if text.isascii() else " ".join(_UNSPACED_LETTER.split(text))).split()


def are_cut_into_letters(sentences: pa.Array) -> bool:
    """Whether some have a script whose tokens are letters that mean nothing alone, unlike Han."""
    size = min(len(sentences), _SAMPLE_SENTENCES)
    chosen = np.random.default_rng(0).choice(len(sentences), size, replace=False)
    sample = sentences.take(to_arrow(chosen)).to_pylist()
    return sum(bool(_OTHER_UNSPACED_LETTER.search(text)) for text in sample) > _NOTABLE_SHARE * size


def _chunk_tokens(chunk: str) -> list[str]:
    if len(chunk) == 1 and chunk != '"':
        return [chunk]
    plain = _PLAIN_WORD.fullmatch(chunk)
    if plain and not _FUSED_WORDS.search(chunk):
        opening, *middle, closing = plain.groups()
        tokens = ["``" if opening == '"' else opening, *middle, "''" if closing == '"' else closing]
        return [token for token in tokens if token]
    try:
        return _nltk_tokenizer()(chunk)
    except TimeoutError:  # NLTK's own limit on each of its patterns
        raise BiasAuditError(
            f"Cannot tokenise a run of {len(chunk):,} characters with no space in it "
            f"({shortened(chunk, 30)}). Remove that row, or add {option('pretokenized', True)}."
        ) from None


@cache
def _nltk_tokenizer() -> Callable[[str], list[str]]:
    return PrivateImporter("nltk").load("nltk.tokenize.treebank").TreebankWordTokenizer().tokenize
