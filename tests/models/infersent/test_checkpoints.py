import io
import os
import pickle
import tarfile
import zipfile
from unittest.mock import Mock

import pytest
import torch
from helpers import ROOT, write
from torch import nn

from bias_audit import BiasAuditError, probe
from bias_audit.models import loaders


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def saved(content, **options):
    file = io.BytesIO()
    torch.save(content, file, **options)
    return file.getvalue()


def in_a_tar(content):
    file, member = io.BytesIO(), tarfile.TarInfo("pickle")
    member.size = len(payload := pickle.dumps(content))
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(member, io.BytesIO(payload))
    return file.getvalue()


def as_torchscript(content):
    file = io.BytesIO(saved(content))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("archive/constants.pkl", pickle.dumps(content))
    return file.getvalue()


@pytest.mark.parametrize(
    "container",
    [
        saved,
        lambda c: saved(c, _use_new_zipfile_serialization=False),
        pickle.dumps,
        in_a_tar,
        as_torchscript,
    ],
)
def test_no_code_in_a_checkpoint_runs(file, tmp_path, container):
    write(file, container({"weights": MakesAFolder(tmp_path / "ran")}))
    with pytest.raises(BiasAuditError, match="refused"):
        probe.load_model(file)
    assert not (tmp_path / "ran").exists()


def test_files_that_are_not_whole_checkpoints(file, checkpoint):
    for content, message in [
        (checkpoint.read_bytes()[:-100], "truncated"),
        (b"", "truncated"),
        (b'<?xml version="1.0"?><Error>AccessDenied</Error>', "error page"),
        (saved([1, 2]), "holds no weights"),
        (saved({"format": "bias-audit checkpoint", "format_version": 2}), "Upgrade"),
    ]:
        with pytest.raises(BiasAuditError, match=message):
            probe.load_model(write(file, content))


def test_other_architectures_are_refused(file, upstream):
    projected = upstream().state_dict() | {"encoder.proj_enc.weight": torch.zeros(2, 2)}
    for state, message in [
        (upstream(nn.GRU).state_dict(), "not an LSTM"),
        (upstream(bidirectional=False).state_dict(), "lacks enc_lstm.weight_ih_l0_reverse"),
        (projected, "has proj_enc.weight"),
    ]:
        with pytest.raises(BiasAuditError, match=message):
            probe.load_model(write(file, saved(state)))


def test_an_encoder_says_how_to_get_a_head(file, upstream, cli):
    write(file, saved(upstream().encoder.state_dict()))
    assert "--freeze-encoder" in cli("probe", "--model", file, status=1).stderr


def test_a_missing_extra_gives_the_install_command(monkeypatch, checkpoint):
    monkeypatch.setattr(loaders, "find_spec", lambda name: None)
    for name, extra in ((checkpoint, "models"), ("hf:any", "hf")):
        with pytest.raises(BiasAuditError, match=rf"pip install '\.\[{extra}\]'"):
            probe.load_model(name)


def test_a_checkpoint_of_format_1_still_gives_its_logits():
    """Never write this file again: it stands for what users have stored."""
    model = probe.load_model(ROOT / "tests" / "stored" / "format_1.pt")
    assert model.label_names == ("entailment", "neutral", "contradiction")
    logits = model.logits(["A man sleeps."], ["A dog runs."])[0]
    assert logits == pytest.approx([-0.060561, -0.354164, -0.113295], abs=1e-5)


def test_our_own_checkpoints_are_read_as_weights_only(monkeypatch):
    monkeypatch.setattr(torch, "load", Mock(wraps=torch.load))
    probe.load_model(ROOT / "tests" / "stored" / "format_1.pt")
    assert [call.kwargs for call in torch.load.call_args_list] == [{"weights_only": True}]


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_state_dict_in_any_pickle_protocol(file, upstream, protocol):
    write(file, saved(upstream().state_dict(keep_vars=True), pickle_protocol=protocol))
    assert probe.load_model(file).label_names == ("entailment", "neutral", "contradiction")
