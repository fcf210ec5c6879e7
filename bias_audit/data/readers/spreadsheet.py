"""Workbooks: xlsx, xlsb, xls and ods."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from typing import Any
from xml.etree import ElementTree

from bias_audit.core.errors import BiasAuditError, listed
from bias_audit.data.readers import grid
from bias_audit.data.readers.grid import Cells, GridTable, Header
from bias_audit.data.readers.streams import ZIP_MAGIC, Stream, damaged
from bias_audit.data.readers.tables import Expected, is_blank
from bias_audit.data.sources import Record

OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"  # also that of any workbook with a password
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Merge = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first and last cell


class Sheet(GridTable):
    ending = "xlsx"
    title: str

    def whole_records(self) -> Iterator[Record]:
        """Calamine gives a time at midnight as a date, and an error stands for a missing value."""
        records = [record for _, record in self.records()]
        timed = {name for row in records for name, cell in row.items() if type(cell) is datetime}

        def value(name: str, cell: Any) -> Any:
            if type(cell) is date and name in timed:
                return datetime.combine(cell, time())
            return None if is_blank(cell) and not isinstance(cell, str) else cell

        return ({name: value(name, cell) for name, cell in row.items()} for row in records)


def spreadsheet_table(stream: Stream, expected: Expected, sheet: str | None) -> GridTable:
    """The one sheet that holds the table, or the one that the user names."""
    sheets = _read_sheets(stream)
    if sheet is not None:
        if sheet not in sheets:
            raise BiasAuditError(f"{stream.name} has no sheet {sheet!r}: {listed(sheets)}.")
        sheets = {sheet: sheets[sheet]}
    title, header = _choose(sheets, expected, stream.name)
    name = stream.name if sheet is None else f"{stream.name}::{sheet}"
    table = Sheet(name, sheets[title], header)
    table.title, table.paths = title, (stream.path,)
    return table


def _choose(sheets: dict[str, list[Cells]], expected: Expected, name: str) -> tuple[str, Header]:
    for find in (grid.named_header, grid.numbered_header):
        headers = {title: find(rows, expected) for title, rows in sheets.items()}
        found = [(title, header) for title, header in headers.items() if header]
        if len(found) > 1:
            raise BiasAuditError(
                f"{name} has several sheets with data: {listed(title for title, _ in found)}. "
                f"Name one, as in {name}::{found[0][0]}."
            )
        if found:
            return found[0]
    title = max(sheets, key=lambda title: len(sheets[title]))
    return title, grid.likeliest_header(sheets[title])


def _read_sheets(stream: Stream) -> dict[str, list[Cells]]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

    content = stream.read()
    is_ods = content.startswith(ZIP_MAGIC) and "content.xml" in stream.members()
    try:
        # Given a path, Calamine would judge the file by its ending.
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        of_ods = _merges_in_ods(content) if is_ods else {}
        sheets = {}
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=not is_ods)
            merges = of_ods.get(title, []) if is_ods else sheet.merged_cell_ranges
            sheets[title] = _rows_of(sheet, merges)
    except PasswordError:
        raise BiasAuditError(f"{stream.name} has a password. Save a copy without one.") from None
    except (CalamineError, ElementTree.ParseError, ValueError) as error:
        raise damaged(stream.name, error) from error
    if not sheets:
        raise BiasAuditError(
            f"{stream.name} has no sheet of cells. Check that it is the right file."
        )
    return sheets


def _merges_in_ods(content: bytes) -> dict[str, list[Merge]]:
    """Calamine finds them only in Excel's forms."""
    merges: dict[str, list[Merge]] = {}
    document = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(content)).read("content.xml"))
    for sheet in document.iter(f"{_ODS}table"):
        found, top = merges.setdefault(sheet.get(f"{_ODS}name", ""), []), 0
        for row in sheet.iter(f"{_ODS}table-row"):
            left = 0
            for cell in row:
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    found.append(((top, left), (top + height - 1, left)))
                left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))
    return merges


def _rows_of(sheet: Any, merges: Sequence[Merge]) -> list[Cells]:
    """A cell merged downwards belongs to each of its rows.

    A row with no cell of its own is only the lower part of a tall row, and stays empty.
    """
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [list(map(_value, row)) for row in cells]
    filled = {number for number, row in enumerate(rows) if not all(map(is_blank, row))}
    for (top, left), (bottom, _) in merges:
        for number in filled.intersection(range(top + 1, min(bottom + 1, len(rows)))):
            rows[number][left : left + 1] = rows[top][left : left + 1]
    return list(rows)


def _value(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
