"""What a user can say about how a corpus is to be read."""

from dataclasses import dataclass, field

from bias_audit.data.readers.columns import ColumnChoice
from bias_audit.data.readers.label_names import LabelNames


@dataclass(frozen=True)
class ReadOptions:
    columns: ColumnChoice = field(default_factory=ColumnChoice)
    label_names: LabelNames = field(default_factory=LabelNames)
    encoding: str | None = None
    input_format: str | None = None
    pretokenized: bool = False
    also_load: tuple[str, ...] = ()  # other columns that will be needed, to read in the same pass
    require_labels: bool = True
    aim: str = ""  # `FILE:`, if the command reads several corpora

    def naming(self, entries: str) -> str:
        """A value for `label_names` that works in place of the one given, and beside it too."""
        return self.aim + ",".join(filter(None, [str(self.label_names), entries]))

    def settings(self) -> dict[str, str]:
        """Those that were given, as text for a result's signature."""
        chosen = {f"{role}_column": name for role, name in self.columns._asdict().items()}
        chosen["label_names"] = str(self.label_names)
        chosen |= {"encoding": self.encoding, "input_format": self.input_format}
        return {name: value for name, value in chosen.items() if value}
