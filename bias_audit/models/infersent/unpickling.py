"""Read a PyTorch file without running any code that it names.

`torch.load(weights_only=True)` reads this package's checkpoints and modern state dicts. It cannot
read old InferSent files, which are pickled objects. For those, each name that a file may use maps
to an inert stand-in, and any other name stops the load.
"""

import pickle
import tarfile
import warnings
import zipfile
from collections import OrderedDict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

from bias_audit.core.errors import BiasAuditError, shortened
from bias_audit.data.readers.streams import ZIP_MAGIC
from bias_audit.models.device import memory_explained

OTHER_MODELS = "To probe another architecture, save its predictions in a file and give that."


class StandIn:
    """Stands for a pickled object, and only keeps its attributes."""

    dump_patches = False  # torch asks this of the classes in old files

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, dict):
            self.__dict__.update(state)


class _TensorBuilder:
    __slots__ = ()  # a function would let a pickle set attributes on it

    def __call__(self, storage: Any, offset: Any, size: Any, stride: Any, *_: Any) -> torch.Tensor:
        flat = torch.empty(0, dtype=storage.dtype).set_(storage._untyped_storage)
        tensor = flat.as_strided(size, stride, offset)
        if tensor.numel() > flat.numel():
            raise ValueError("a tensor is larger than its data")
        return tensor


_STAND_INS = {
    "models": "NLINet BLSTMEncoder InferSent",
    "torch.nn.modules.rnn": "LSTM",
    "torch.nn.modules.linear": "Linear",
    "torch.nn.modules.container": "Sequential",
    "torch.nn.modules.dropout": "Dropout",
    "torch.nn.modules.activation": "Tanh",
    "torch.nn.parallel.data_parallel": "DataParallel",
    "torch.nn.parameter": "Parameter",
    "torch._utils": "_rebuild_parameter",
    "torch": "device",
    "torch.nn.backends.thnn": "_get_thnn_function_backend",
    "torch.backends.cudnn.rnn": "Unserializable",
    "builtins": "set",
    "__builtin__": "set",
    # Word vectors that were saved along are not used.
    "numpy": "ndarray dtype",
    "numpy.core.multiarray": "_reconstruct scalar",
    "numpy._core.multiarray": "_reconstruct scalar",
    "_codecs": "encode",
}


class _Refused(Exception):
    pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name in _STAND_INS.get(module, "").split():
            return type(name, (StandIn,), {})
        if module == "torch._utils" and name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
            return _TensorBuilder()
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        raise _Refused(shortened(f"{module}.{name}"))


# torch reads the header of an old file with `load`, so that must be restricted too.
_PICKLE_MODULE = SimpleNamespace(
    __name__="allow_list",
    Unpickler=_Unpickler,
    load=lambda file, **options: _Unpickler(file, **options).load(),
)


def load_inert(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            head = file.read(tarfile.BLOCKSIZE)
        _check_container(path, head)
        holds_only_weights = head.startswith(ZIP_MAGIC) and not _has_other_classes(path)
        # torch warns that the source of an old file's classes has changed.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"), memory_explained():
            if holds_only_weights:
                return torch.load(file, "cpu", weights_only=True)
            return torch.load(
                file, "cpu", pickle_module=_PICKLE_MODULE, weights_only=False, encoding="latin1"
            )
    except _Refused as refused:
        raise BiasAuditError(
            f"{path} names {refused}, which is no part of an InferSent BiLSTM, so it was refused "
            f"and nothing in it was run. {OTHER_MODELS}"
        ) from None
    except BiasAuditError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        hint = " A Hugging Face model is given as hf:NAME or hf:FOLDER."
        raise BiasAuditError(f"Cannot read {path}: {error.strerror}.{hint}") from error
    except Exception as error:  # a broken pickle can raise anything
        raise BiasAuditError(
            f"{path} is truncated or damaged, or is not a PyTorch checkpoint. Copy or download it "
            "again."
        ) from error


def _has_other_classes(path: Path) -> bool:
    """Whether a zipped checkpoint has anything that `weights_only=True` would refuse."""
    try:
        return bool(torch.serialization.get_unsafe_globals_in_checkpoint(path))
    except pickle.UnpicklingError:  # a newer pickle protocol than torch's own
        return True


def _check_container(path: Path, head: bytes) -> None:
    """torch hands tar files and TorchScript to loaders that know no allow-list."""
    if head.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<"):
        raise BiasAuditError(
            f"{path} is an XML or HTML error page, as a dead link leaves, and not a checkpoint. "
            "Download the model again from its current address."
        )
    if head.startswith(ZIP_MAGIC):
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
        is_other_container = any("constants.pkl" in name.lower() for name in names)
    else:
        is_other_container = tarfile.is_tarfile(path)
    if is_other_container:
        raise BiasAuditError(
            f"{path} is a TorchScript or tar archive, which can hold code, so it was refused. "
            "Save the model's state dict with torch.save instead."
        )
