import json
import os
import re
import shutil
import subprocess

import pytest
from helpers import C, records, triples_of

import bias_audit
from bias_audit import probe
from bias_audit.render import markup
from bias_audit.render.blocks import Table

MARKUP = "<script>document.title='ran'</script><img src=missing.png> not " + "x" * 300

# Runs in a page that frames the report, and writes down what the browser made of it.
INSPECTOR = """<iframe src="report.html" width="{width}" height="800" onload="
  const page = this.contentDocument, root = page.documentElement;
  document.body.textContent = JSON.stringify({{
    title: page.title,
    overflow: root.scrollWidth - root.clientWidth,
    figures: [...page.images].map(image => image.naturalWidth),
    requests: this.contentWindow.performance.getEntriesByType('resource').length,
    marks: page.querySelectorAll('mark').length,
    showsMarkup: page.body.textContent.includes('img src=missing.png'),
  }})"></iframe>"""


@pytest.fixture(scope="module")
def page(example, tmp_path_factory):
    rows = records([(MARKUP, MARKUP, C), *triples_of(example)])
    rows = [row | {"genre": MARKUP if i % 2 else "$b$"} for i, row in enumerate(rows)]
    model = {MARKUP: probe.load_predictions([C] * len(rows))}
    path = tmp_path_factory.mktemp("page") / "report.html"
    bias_audit.report(rows, by="genre", model=model).save(path)
    return path


def test_the_page_refers_to_nothing_outside_itself(page):
    tags = re.findall(r"<[^>]+>", page.read_text())
    targets = [found for tag in tags for found in re.findall(r'(?:src|href)="([^"]*)', tag)]
    assert len(targets) > 15
    assert all(target.startswith(("#", "data:")) for target in targets)
    assert not any(tag.startswith("<script") for tag in tags)


def test_document_length_pairs_leave_the_page_small(example):
    triples = [(f"{p} " * 400, f"{h} " * 100, label) for p, h, label in triples_of(example)]
    assert len(bias_audit.report(triples, examples=50).render("html").encode()) < 2_000_000


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser(page, tmp_path, width):
    inspector = page.with_name(f"inspector{width}.html")
    inspector.write_text(INSPECTOR.format(width=width))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync allow-file-access-from-files dump-dom"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}"]
    dom = subprocess.run(
        [*command, inspector.as_uri()], capture_output=True, text=True, timeout=120
    )
    seen = json.loads(re.search(r"<body>(\{.*\})", dom.stdout)[1])
    assert seen["title"] == "Bias audit: rows"
    assert (seen["overflow"], seen["requests"], seen["showsMarkup"]) == (0, 0, True)
    assert len(seen["figures"]) == 17
    assert all(seen["figures"])
    assert seen["marks"] > 10


def test_each_line_of_the_summary_links_to_the_section_of_its_title(example):
    page = bias_audit.report(example).render("html")
    titles = dict(re.findall(r'<section id="(\w+)">\s*<h2>([^<]*)', page))
    summary = re.search(r'<section id="summary">.*?</section>', page, re.S)[0]
    rows = re.findall(r'<td class="text"><a href="#(\w+)">([^<]*)', summary)
    cards = re.findall(r'<h3>\d+\. <a href="#(\w+)">([^<]*)', summary)
    assert len(rows) == 12
    assert len(cards) == summary.count('class="advice"') > 0
    assert all(titles[anchor] == title for anchor, title in rows + cards)


def test_a_notebook_has_no_links(example):
    assert "href" not in bias_audit.report(example, only="length")._repr_html_()


def test_a_wide_table_goes_on_below_with_its_first_column():
    shown = markup.render([Table("", list("abcdefghijkl"), [list("ABCDEFGHIJKL")])])
    grids = [re.sub("<[^>]*>", "", each) for each in shown.split("</table>")[:-1]]
    assert grids == ["abcdefgABCDEFG", "ahijklAHIJKL"]
