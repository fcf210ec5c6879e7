"""Column names, which match whatever their letter case, spaces, hyphens and underscores."""

from collections.abc import Sequence
from typing import NamedTuple

from bias_audit.core.errors import BiasAuditError, listed


class JoinedName(str):
    """`a + b`: the name of a premise that is the texts of several columns, with spaces between."""

    parts: tuple[str, ...]


def joined_name(parts: Sequence[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    name = JoinedName(" + ".join(parts))
    name.parts = tuple(parts)
    return name


def parts_of(name: str) -> tuple[str, ...]:
    return name.parts if isinstance(name, JoinedName) else (name,)


class Columns(NamedTuple):
    premise: str
    hypothesis: str
    label: str

    @property
    def premise_parts(self) -> tuple[str, ...]:
        """The table's own columns behind the premise."""
        return parts_of(self.premise)

    @property
    def in_table(self) -> tuple[str, ...]:
        return (*self.premise_parts, self.hypothesis, self.label)


def column_key(name: object) -> str:
    return "".join(str(name).casefold().split()).replace("_", "").replace("-", "")


def matching(name: str, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if column_key(column) == column_key(name)]


def require_column(name: str, columns: Sequence[str], file: str) -> str:
    matches = matching(name, columns)
    if not matches:
        raise BiasAuditError(f"{file} has no column {name!r}. Its columns are: {listed(columns)}.")
    if len(matches) == 1:
        return matches[0]
    if matches.count(name) == 1:
        return name
    raise BiasAuditError(
        f"{file} has {len(matches)} columns called {name!r}. Rename all but the one to use."
    )
