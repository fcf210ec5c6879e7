"""`generate_suite`: pairs to put to a model that runs elsewhere."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bias_audit.core.errors import (
    BiasAuditError,
    UsageError,
    listed,
    option,
    require_at_least,
    warn,
)
from bias_audit.core.files import PathLike, guards_inputs
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.options import ReadOptions
from bias_audit.data.readers.reading import CorpusLike, read_corpus, read_source
from bias_audit.data.readers.tables import RecordList
from bias_audit.data.schemes import require_names
from bias_audit.data.writers.rows import check_output, write_rows
from bias_audit.probe.edits.experiment import EDITS_SUITE, ORIGINAL, SAMPLE, design, rows_of
from bias_audit.probe.edits.registry import ALL, EditsArgument, chosen_edits
from bias_audit.probe.planning import sample_of
from bias_audit.probe.suites.generated import column_of, suite_corpus
from bias_audit.probe.suites.registry import SUITES
from bias_audit.render.blocks import Block, Command, Hint, Table
from bias_audit.render.charts import Chart
from bias_audit.render.numbers import count
from bias_audit.render.result import Result
from bias_audit.render.view import View


@guards_inputs
def generate_suite(
    name: str,
    corpus: CorpusLike | None = None,
    *,
    output: PathLike | None = None,
    seed: int = 0,
    size: int | None = None,
    edits: EditsArgument | None = None,
    sample: int | None = None,
    trained_on: CorpusLike | None = None,
) -> Corpus:
    """Make a challenge suite, or edits of your own pairs, for any model to answer.

    A suite's pairs come from templates, and are built so that a shortcut gives the wrong label.

    Parameters
    ----------
    name
        `comparisons`, `syntax`, `lexical`, `logic`, or `edits`.
    corpus
        For `edits`: the pairs to edit, as for `read_corpus`.
    output
        A .jsonl, .csv, .tsv or .parquet file for the pairs and their ids.
    seed
        With 0 and no `size`, this is the suite that `evaluate(suites=...)` uses. Any other seed or
        size gives none of those pairs, so it is safe to train on.
    size
        For a suite: about how many pairs to make, if it is to be trained on.
    edits, sample, trained_on
        For `edits`: as for `evaluate`. By default all edits are made, of 400 pairs.

    Returns
    -------
    Corpus
        Pairs with ids, which `evaluate` scores as that suite, or as those edits.

    Examples
    --------
    >>> from bias_audit import probe
    >>> probe.generate_suite("comparisons")
    <Corpus comparisons suite (seed 0): 2,004 pairs>
    """
    name = name.strip().lower()
    if name not in (*SUITES, EDITS_SUITE):
        raise UsageError(f"There is no suite {name!r}. Choose {listed(SUITES)} or {EDITS_SUITE}.")
    require_at_least("seed", seed, 0)
    of_edits = {"corpus": corpus, "edits": edits, "sample": sample, "trained_on": trained_on}
    if name != EDITS_SUITE and any(value is not None for value in of_edits.values()):
        options = listed(map(option, list(of_edits)[1:]))
        raise UsageError(f"The {name} suite is generated, so it takes no corpus, nor {options}.")
    if name != EDITS_SUITE:
        made = suite_corpus(name, seed, size)
    elif corpus is None or size is not None:
        raise UsageError(
            f"Edits change your own pairs. Give a corpus, and how many with {option('sample')}."
        )
    else:
        training = None if trained_on is None else read_corpus(trained_on)
        made = _edits_of(read_corpus(corpus), edits or ALL, sample, training, seed)
    if output is not None:
        check_output(output, made)
        write_rows(made, [output])
    return made


def suite_result(name: str, output: str, **options: Any) -> Result:
    """What the command prints."""
    made = generate_suite(name, output=output, **options)
    name = name.strip().lower()
    sources = {key: options.pop(key) for key in ("corpus", "trained_on") if key in options}
    usual = {"seed": 0} | ({"sample": SAMPLE} if name == EDITS_SUITE else {})
    settings = usual | options | {key: source.name for key, source in sources.items()}
    return Result(SuiteView(made, name, output, settings, list(sources.values())))


def _edits_of(
    corpus: Corpus, edits: EditsArgument, sample: int | None, training: Corpus | None, seed: int
) -> Corpus:
    require_at_least("sample", SAMPLE if sample is None else sample, 1)
    require_names("Editing pairs", corpus, *([training] if training else []))
    chosen = chosen_edits(edits, has_training=training is not None)
    experiment = design(sample_of(corpus, sample or SAMPLE, seed), chosen, training, seed)
    made = {trial.edit for trial in experiment.trials}
    lost = listed(
        f"{edit} ({experiment.not_checked.get(edit, 'changes no pair')})"
        for edit in chosen
        if edit not in made
    )
    if not made:
        raise BiasAuditError(f"No edit can be made to {corpus.name}: {lost}. Choose other edits.")
    rows = RecordList(f"edits of {corpus.name}", rows_of(experiment))
    edited = read_source(rows, ReadOptions(pretokenized=corpus.pretokenized))
    return replace(edited, warnings=(warn(f"These edits were left out: {lost}."),) if lost else ())


@dataclass(frozen=True, eq=False)
class SuiteView(View):
    analysis = "suite"
    title = "Suite"

    corpus: Corpus
    name: str
    output: str
    options: dict[str, Any]
    sources: Sequence[Corpus] = ()

    def settings(self) -> dict[str, Any]:
        return {"name": self.name} | self.options

    def other_corpora(self) -> Sequence[Corpus]:
        return self.sources

    def figures(self) -> dict[str, Any]:
        return {"name": self.name, "groups": self.records()}

    def records(self) -> list[dict[str, Any]]:
        column = "edit" if self.name == EDITS_SUITE else "type"
        groups = [group or ORIGINAL for group in column_of(self.corpus, column)]
        counts = Counter(zip(groups, self.corpus.labels, strict=True))
        return [
            {"name": group, "pairs": pairs}
            | {f"label:{label}": counts[group, label] for label in self.corpus.label_names}
            for group, pairs in Counter(groups).items()
        ]

    def blocks(self) -> list[Block]:
        rows = [[name, *map(count, counts)] for name, *counts in map(dict.values, self.records())]
        heading, reading = "Type", ""
        if self.name == EDITS_SUITE:
            heading = "Edit"
            reading = "Each pair keeps the label of its original, even if the edit makes it wrong."
        return [
            Table(
                f"Pairs by {heading.lower()} and label",
                [heading, "All", *self.corpus.label_names],
                rows,
                reading,
            ),
            Hint("Let your model answer every row, and save each answer with its id. Then run:"),
            Command(f"bias-audit probe {shlex.quote(self.output)} --predictions ANSWERS"),
        ]

    def charts(self) -> list[Chart]:
        return []
