import re
from string import ascii_lowercase

import made_up
import pytest
from helpers import jsonl, records, write

import bias_audit


def prose(result):
    return " ".join(str(result).split())


def planted(seed, size=600):
    return made_up.corpus(seed, size, 2, planted=True)


@pytest.fixture(scope="module")
def mended():
    return bias_audit.mend(planted(0, 1500), eval=planted(1), only="negation,baseline,content")


def test_the_verdict_comes_first_and_each_gain_is_the_proofs(mended):
    proof, text = mended.to_dict()["proof"], str(mended)
    assert text.split("\n\n")[2].startswith("Undecided")
    for shown in (text, str(mended.details).partition("Within the mended")[0]):
        (row,) = re.findall(r"^Negation .*", shown, re.MULTILINE)
        gains = (
            each["gain_points"]
            for arm in ("original", "mended", "random_subset")
            for each in proof[arm]["shortcuts"]
            if each["name"] == "negation"
        )
        assert re.findall(r"(\S+) \[", row) == [f"{gain:z.1f}" for gain in gains]


def test_the_verdict_quotes_only_figures_of_the_table(mended):
    verdict, table = str(mended).split("\n\n")[2:4]
    quoted = re.findall(r"\d+\.\d(?![\d%])", verdict)
    assert len(quoted) == 3
    assert set(quoted) <= set(re.findall(r"\d+\.\d", table))


def test_the_unmended_corpus_is_shown_by_the_proof_alone(mended):
    before = mended.to_dict()["before"]["shortcuts"][0]
    shown = "{gain_points:.1f} [{gain_points_low:.1f}, {gain_points_high:.1f}]".format(**before)
    assert shown not in str(mended.details) + mended.render("html")
    assert "which is not the proof" in prose(mended.details)


def test_latex_is_one_table_and_one_paragraph(mended):
    latex = mended.render("latex")
    assert latex.count(r"\begin{tabular}") == latex.count("Kept ") == 1
    assert "--only" not in latex and "skipped" not in latex


def test_the_advice_suits_what_was_mended(mended):
    assert "mend the test corpus" in prose(mended) and "--only" not in prose(mended)
    of_test = prose(bias_audit.mend(planted(1), trained_on=planted(0), only="negation"))
    assert "Do not read its drop" in of_test and "mend the test corpus" not in of_test


def test_many_cues_and_corpora_fit_one_screen(tmp_path):
    paths = [tmp_path / f"evaluated_corpus_{number}.jsonl" for number in range(4)]
    for seed, path in enumerate(paths, 1):
        write(path, jsonl(records(planted(seed, 200))))
    cues = {f"cue {n}": lambda p, h, n=n: len(h) % 25 == n for n in range(25)}
    rows = planted(0)
    result = bias_audit.mend(rows + rows[:3] + planted(1, 9), eval=paths, cues=cues)
    lines = str(result).splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 100
    assert "the worst of 4 corpora" in prose(result) and "Not shown: 25 rules" in prose(result)
    whole = prose(result.details)
    assert whole.count("Proof on evaluated_corpus_") == 4 and "Not shown" not in whole
    assert whole.count("The judges are checks") == whole.count("Brackets hold") == 1


def test_many_warnings_fit_one_screen_too():
    cyrillic = str.maketrans(ascii_lowercase, "абцдефгхийклмнопярстувшжыз")
    rows = [(p.translate(cyrillic), h.translate(cyrillic), x) for p, h, x in planted(0)]
    rows += [rows[0], (*rows[1][:2], "rare"), ("один", "два", "rare")]
    result = bias_audit.mend(rows, weights=True)
    assert len(result.warnings) >= 3
    assert len(str(result).splitlines()) <= 60


def test_a_page_has_each_proof_and_says_its_footnotes_once():
    evals = [bias_audit.read_corpus(planted(seed, 200)) for seed in (1, 2)]
    page = bias_audit.mend(planted(0), eval=evals, only="negation").render("html")
    assert page.count("Pairs trained on") == page.count("<img") == 2
    assert page.count("The judges are checks") == 1
