"""What a file of predictions holds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from bias_audit.core.errors import BiasAuditError
from bias_audit.data.readers.predictions.cells import Answers
from bias_audit.data.readers.tables import SAMPLE_RECORDS, RawTable, cell_text, value_at

NO_ID = "none"  # as the id column, it asks for matching by position


@dataclass(frozen=True, eq=False)
class PredictionFile:
    name: str
    answers: Sequence[Answers]  # one for each model
    # Ids, sentences and gold labels, which tie the rows to a corpus.
    loaded: dict[str, list[str]] = field(default_factory=dict)
    table: RawTable | None = None
    paths: tuple[Path, ...] = ()
    is_one_a_line: bool = False  # so a heading or an empty line may pass for a prediction
    is_column_chosen: bool = False  # the user named it
    ignored: frozenset[str] = frozenset()  # columns that say nothing about the pairs
    dialogues: dict[str, list[str]] = field(default_factory=dict)  # all the text of their turns

    @property
    def columns(self) -> list[str]:
        """Those that hold no predictions."""
        taken = {answers.column for answers in self.answers} | self.ignored
        columns = self.table.columns if self.table else self.loaded
        return [column for column in columns if column not in taken]

    def name_of(self, answers: Answers) -> str:
        return answers.column if self.is_column_chosen and answers.column else self.name

    def texts(self, column: str) -> list[str]:
        if column not in self.loaded:
            assert self.table, "only a table has columns that were not read at once"
            self.loaded.update(read_columns(self.table, [column]))
        return self.loaded[column]


def read_columns(
    table: RawTable, columns: Sequence[str], keeping_lists: Sequence[str] = ()
) -> dict[str, list[Any]]:
    """As text, except that a list stays a list in the columns named by `keeping_lists`."""
    columns = list(dict.fromkeys(columns))
    sample = (record for _, record in islice(table.data_records(), SAMPLE_RECORDS))
    values = [value_at(record, column) for record in sample for column in columns]
    if all(isinstance(value, str | int | float) for value in values):
        # A reply that was cut in the middle of a character is refused here, but read below.
        with suppress(BiasAuditError):
            return {name: texts.to_pylist() for name, texts in table.read(columns).items()}
    cells: dict[str, list[object]] = {column: [] for column in columns}
    for _, record in table.data_records():
        for column in columns:
            value = value_at(record, column)
            is_list = not isinstance(value, str) and hasattr(value, "__len__")
            if column in keeping_lists:
                cells[column].append(value if is_list else cell_text(value))
            else:
                cells[column].append("" if is_list else cell_text(value))
    return cells
