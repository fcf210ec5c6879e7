"""Tables as floats, with captions and labels."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from bias_audit.render.blocks import Table
from bias_audit.render.latex.escaping import escaped, typeset
from bias_audit.render.latex.fitting import COLUMN_PADDING, Column, Piece, pieces_of

# LaTeX stops with an error once 52 floats are waiting for a place.
_MOST_WAITING_TABLES = 24


class Floats:
    """Turns tables into floats, each with a label that no other has."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._labels: Counter[str] = Counter()

    def of(self, table: Table, section: str) -> Iterator[str]:
        is_named = section.lower() in table.caption.lower()
        titles = [table.caption] if is_named else [section, table.caption]
        title = " ".join(map(_sentence, filter(None, titles)))
        first_label = None
        for piece in pieces_of(table):
            label = self._new_label(table.caption or section.partition(":")[0])
            if first_label is None:
                caption = typeset(f"{title} {table.reading}".rstrip())
                first_label = label
            else:
                caption = f"{typeset(title)} Continued from Table~\\ref{{{first_label}}}."
            yield _float(piece, table.text_columns, caption, label)
            if self._labels.total() % _MOST_WAITING_TABLES == 0:
                yield r"\clearpage"

    def _new_label(self, title: str) -> str:
        label = f"tab:{_slug(self._name)}:{_slug(title) or 'table'}"
        self._labels[label] += 1
        return label if self._labels[label] == 1 else f"{label}:{self._labels[label]}"


def _float(piece: Piece, text_columns: Sequence[int], caption: str, label: str) -> str:
    def alignment(column: Column) -> str:
        if column.is_wrapped:
            # In em, so that the column grows with the type. An em is 8.5 points here.
            return rf">{{\raggedright\arraybackslash}}p{{{math.ceil(column.width / 0.85) / 10}em}}"
        return "l" if column.position in text_columns else "r"

    def cell(row: Sequence[str], column: Column) -> str:
        text = row[column.position]
        if column.position in text_columns:
            return escaped(text)
        # A star hangs outside the column, so that the numbers stay aligned.
        number = text.removesuffix(" *")
        return typeset(number.strip()) + ("" if number == text else r"\rlap{$^*$}")

    depth = max(len(column.header) for column in piece.columns)
    headers = [[""] * (depth - len(column.header)) + column.header for column in piece.columns]
    environment = "table*" if piece.is_wide else "table"
    return "\n".join(
        [
            rf"\begin{{{environment}}}[htbp]",
            rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{COLUMN_PADDING}pt}}",
            # Whatever the font and the page, a table that is still too wide shrinks to fit.
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{@{{}}{''.join(map(alignment, piece.columns))}@{{}}}}",
            r"\toprule",
            *(" & ".join(map(typeset, line)) + r" \\" for line in zip(*headers, strict=True)),
            r"\midrule",
            *(" & ".join(cell(row, c) for c in piece.columns) + r" \\" for row in piece.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\caption{{{caption}}}",
            rf"\label{{{label}}}",
            rf"\end{{{environment}}}",
        ]
    )


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def _slug(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower())[:8])
