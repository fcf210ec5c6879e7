import sys

from bias_audit.core.work import importing, in_threads


def test_outcomes_keep_the_order_of_their_items():
    assert list(in_threads(abs, range(0, -100, -1))) == list(range(100))


def test_an_import_beside_other_work_is_complete_when_that_ends(tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text("import time; time.sleep(0.05); DONE = True")
    monkeypatch.syspath_prepend(tmp_path)
    with importing("slow_module"):
        pass
    assert sys.modules.pop("slow_module").DONE
