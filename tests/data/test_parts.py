import pytest
from helpers import TRIPLES, jsonl, records, write

from bias_audit import BiasAuditWarning, read_corpus
from bias_audit.data.parts import parts_by, warnings_about_parts


def test_a_column_called_file_does_not_hide_the_files_unseen(tmp_path):
    content = jsonl(row | {"file": "old.txt"} for row in records(TRIPLES))
    paths = [write(tmp_path / name, content) for name in "ab"]
    corpus = read_corpus(paths)
    with pytest.warns(BiasAuditWarning, match="use --by 'source file'"):
        assert list(parts_by(corpus, "file")) == ["old.txt"]
    assert "the column called 'file'" in warnings_about_parts(corpus, "file")[0]
    assert list(parts_by(corpus, "source file")) == list(map(str, paths))
    assert not warnings_about_parts(corpus, "source file")
    assert not warnings_about_parts(read_corpus(TRIPLES), "file")
