"""A `Page` as one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from bias_audit.render import drawing, markup
from bias_audit.render.blocks import Block, Page, printable, tidied
from bias_audit.render.charts import Chart


def render(page: Page, for_sharing: Callable[[list[Block]], list[Block]]) -> str:
    sections = [page.summary, *page.comparisons, *page.sections]
    anchors = {section.anchor for section in sections}
    footnotes: set[str] = set()

    def as_html(blocks: Iterable[Block]) -> Markup:
        return Markup(markup.render(for_sharing(tidied(blocks, footnotes)), anchors))

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        keep_trailing_newline=True,
    )
    environment.filters |= {"html": as_html, "figures": _figures}
    return environment.get_template("page.html").render(page=page, sections=sections)


def _figures(charts: Sequence[Chart]) -> list[dict[str, str]]:
    """As images, in which nothing can run and no id can clash with another figure's."""
    return [{"title": c.title, "svg": b64encode(drawing.as_svg(c)).decode()} for c in charts]
