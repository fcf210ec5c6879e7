"""What the `comparisons` command does beside generating pairs: write them, and compare words."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from bias_audit.core.errors import option
from bias_audit.core.files import check_outputs, guards_inputs, making_folder, refuse_unasked
from bias_audit.data.corpus import Corpus, concatenate
from bias_audit.data.readers.reading import CorpusLike, read_corpus
from bias_audit.data.writers.rows import write_rows
from bias_audit.probe.suites.vocabulary_view import VocabularyView
from bias_audit.probe.vocabulary import notable_words
from bias_audit.render.result import Result


@guards_inputs
def compare_vocabulary(corpus: CorpusLike, reference: CorpusLike) -> Result:
    """List the words whose share of all tokens differs between two corpora by over one point.

    Dasgupta et al. 2018 make this check of their generated pairs against SNLI.

    Parameters
    ----------
    corpus, reference
        The two corpora, each as anything that `read_corpus` takes.

    Returns
    -------
    Result
        Its `to_frame()` has a row for each such word, the furthest apart first.

    Examples
    --------
    >>> from bias_audit import probe
    >>> ours, theirs = [("dogs run", "dogs sit", "neutral")], [("dogs run", "cats sit", "neutral")]
    >>> probe.compare_vocabulary(ours, theirs).to_frame()
       word  rate  reference_rate
    0  dogs   0.5            0.25
    1  cats   0.0            0.25
    """
    ours, theirs = read_corpus(corpus), read_corpus(reference)
    return Result(VocabularyView(ours, theirs, notable_words(ours, theirs)))


def write_comparisons(
    folder: Path, splits: Mapping[str, Corpus], inputs: Sequence[Path], overwrite: bool
) -> None:
    paths = [folder / f"{split}.jsonl" for split in splits]
    part_ids = np.repeat(np.arange(len(splits)), list(map(len, splits.values())))
    with making_folder(folder):
        check_outputs(paths, inputs)
        if not overwrite:
            refuse_unasked(paths, f"Choose another folder, or add {option('overwrite', True)}.")
        write_rows(concatenate(list(splits.values())), paths, part_ids)
