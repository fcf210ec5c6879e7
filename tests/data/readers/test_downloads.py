import hashlib
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from helpers import TRIPLES, jsonl, records, triples_of

from bias_audit import BiasAuditError, read_corpus
from bias_audit.data.readers.opening import ARCHIVES


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    """A stand-in for SNLI's archive, served on loopback."""
    archive = tmp_path / "snli_1.0.zip"
    with zipfile.ZipFile(archive, "w") as content:
        content.writestr("snli_1.0/snli_1.0_dev.jsonl", jsonl(records(TRIPLES)))
        content.writestr("snli_1.0/Icon\r", "")
        content.writestr("__MACOSX/snli_1.0/._snli_1.0_dev.jsonl", "")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    url = f"http://127.0.0.1:{server.server_port}/{archive.name}"
    sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
    monkeypatch.setitem(ARCHIVES, "snli", replace(ARCHIVES["snli"], url=url, sha256=sha256))
    monkeypatch.setenv("BIAS_AUDIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield archive
    server.shutdown()
    server.server_close()


def test_a_corpus_is_downloaded_once_and_not_unpacked(hosted):
    assert triples_of(read_corpus("snli:dev")) == TRIPLES
    hosted.unlink()
    assert read_corpus("snli:dev").name == "snli:dev"
    assert [path.name for path in (hosted.parent / "cache").iterdir()] == ["snli_1.0.zip"]


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_text("x")])
def test_a_failed_download_says_where_to_put_the_file(hosted, spoil):
    spoil(hosted)
    with pytest.raises(BiasAuditError, match=r"by hand, save it as .*cache.snli_1\.0\.zip"):
        read_corpus("snli:dev")
    assert not list((hosted.parent / "cache").iterdir())


def test_an_unknown_split_lists_the_known_ones(hosted):
    with pytest.raises(BiasAuditError, match="snli:train, snli:dev, snli:test"):
        read_corpus("snli:validation")
