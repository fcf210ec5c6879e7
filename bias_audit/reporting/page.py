"""The report as one HTML page that needs nothing else."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from bias_audit.output import drawing, markup
from bias_audit.output.blocks import Block, Note, Signature, printable, tidied
from bias_audit.output.charts import Chart
from bias_audit.reporting import summary
from bias_audit.reporting.findings import Report
from bias_audit.results import Result, describe


def render_page(report: Report, parts: Mapping[str, Report], result: Result) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        keep_trailing_newline=True,
    )
    order = [*(each.name for each in report.ranked), *({"probe"} & set(report.results))]
    sections = [
        {
            "name": name,
            "title": report.results[name].title,
            "figures": _figures(report.results[name].charts()),
            "body": _html(
                [*report.results[name].blocks(), Signature(Result(report.results[name]).signature)]
            ),
        }
        for name in order
    ]
    return environment.get_template("page.html").render(
        corpus=report.corpus.name,
        description=describe(report.corpus),
        notes=_html(map(Note, result.warnings)),
        headline=summary.headline(report.ranked),
        table=_html([summary.table(report.ranked)]),
        figures=_figures([report.summary_chart()]),
        advice=_html(summary.advice(report.ranked)),
        remarks=report.closing_remarks(),
        parts=_html(report.part_blocks(parts) if parts else []),
        part_figures=_figures(report.part_charts(parts)),
        sections=sections,
        signature=_html([Signature(result.signature)]),
    )


def _html(blocks: Iterable[Block]) -> Markup:
    return Markup(markup.render(tidied(blocks)))


def _figures(charts: Sequence[Chart]) -> list[dict[str, str]]:
    """As images, in which nothing can run and no id can clash with another figure's."""
    return [{"title": c.title, "svg": b64encode(drawing.as_svg(c)).decode()} for c in charts]
