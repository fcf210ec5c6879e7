"""Checkpoints: this package's own, and those of facebookresearch/InferSent in all their forms.

Our own is one file of plain tensors and settings. The others are recognised by what they hold.
"""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from bias_audit import __version__
from bias_audit.core.errors import BiasAuditError, listed
from bias_audit.core.files import PathLike, replacing
from bias_audit.data.schemes import NLI
from bias_audit.models.infersent.config import Config
from bias_audit.models.infersent.network import Network
from bias_audit.models.infersent.unpickling import OTHER_MODELS, StandIn, load_inert

FORMAT = "bias-audit checkpoint"
FORMAT_VERSION = 1

# Upstream's data.py numbers the labels in this order. It has none for two outputs.
_LABELS_BY_OUTPUTS = {0: (), 2: ("0", "1"), 3: (NLI.entailment, NLI.neutral, NLI.contradiction)}
_LSTM_KEYS = {
    f"enc_lstm.{kind}_{source}_l0{suffix}": f"lstms.{direction}.{kind}_{source}_l0"
    for direction, suffix in enumerate(("", "_reverse"))
    for kind in ("weight", "bias")
    for source in ("ih", "hh")
}
_HEAD_KEYS = {
    head: {
        f"classifier.{theirs}.{kind}": f"head.{ours}.{kind}"
        for ours, theirs in enumerate(layers)
        for kind in ("weight", "bias")
    }
    for head, layers in {"linear": (0, 1, 2), "tanh": (1, 4, 7)}.items()
}
_HEAD_LAYERS = {"linear": ["Linear"] * 3, "tanh": (["Dropout", "Linear", "Tanh"] * 3)[:-1]}


@dataclass(frozen=True)
class Checkpoint:
    """`words` and `vectors` are those that training saw. Upstream files have none."""

    network: Network
    words: list[str]
    vectors: Tensor
    vector_file: str | None = None  # None where the vectors were learnt
    unknown: tuple[str, ...] = ()  # the parts of the config that the file does not tell
    training: dict[str, Any] = field(default_factory=dict)  # what resuming needs
    is_upstream: bool = False

    @property
    def has_learnt_vectors(self) -> bool:
        return bool(self.words) and self.vector_file is None

    def save(self, path: PathLike) -> None:
        content = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "written_by": __version__,
            "design": asdict(self.network.config),
            "weights": {name: w.cpu() for name, w in self.network.state_dict().items()},
            "words": self.words,
            "vectors": self.vectors.detach().cpu(),
            "vector_file": self.vector_file,
            "training": self.training,
        }
        with replacing(path) as draft, draft.open("wb") as file:
            try:
                torch.save(content, file)
            except RuntimeError as error:  # how torch reports a full disk
                raise OSError("the write failed") from error


def read_checkpoint(path: PathLike) -> Checkpoint:
    content = load_inert(Path(path))
    try:
        if isinstance(content, dict) and content.get("format") == FORMAT:
            return _read_own(content, path)
        return _read_upstream(content, path)
    except (KeyError, TypeError, ValueError, AttributeError, RuntimeError, IndexError) as error:
        raise BiasAuditError(
            f"{path} is damaged: its weights and settings do not fit together. Copy it again."
        ) from error


def _network_with(config: Config, weights: dict[str, Tensor]) -> Network:
    with torch.device("meta"):  # so that no memory is spent on weights that are replaced
        network = Network(config)
    network.load_state_dict(
        {name: w.float().contiguous() for name, w in weights.items()}, assign=True
    )
    return network


def _read_own(content: dict[str, Any], path: PathLike) -> Checkpoint:
    if content["format_version"] > FORMAT_VERSION:
        raise BiasAuditError(
            f"{path} has checkpoint format {content['format_version']}, and this release reads up "
            f"to {FORMAT_VERSION}. Upgrade bias-audit."
        )
    config, words = Config(**content["design"]), list(content["words"])
    if not config.is_known or content["vectors"].shape != (len(words), config.word_dim):
        raise ValueError("unknown settings")
    network = _network_with(config, content["weights"])
    return Checkpoint(
        network, words, content["vectors"], content["vector_file"], (), content["training"]
    )


def _read_upstream(content: Any, path: PathLike) -> Checkpoint:
    def refuse(reason: str) -> BiasAuditError:
        return BiasAuditError(f"{path} is not an InferSent BiLSTM: {reason}. {OTHER_MODELS}")

    modules = dict(_modules(content)) if isinstance(content, StandIn) else {}
    state = dict(_parameters(modules)) if modules else content
    if not isinstance(state, dict) or not state:
        raise refuse("it holds no weights")
    state = {_bare(str(key)): _tensor(value) for key, value in state.items()}
    head = "tanh" if "classifier.7.weight" in state else "linear"
    has_head = any(key.startswith("classifier") for key in state)
    keys = _LSTM_KEYS | (_HEAD_KEYS[head] if has_head else {})
    if extra := [key for key in state if key not in keys or not isinstance(state[key], Tensor)]:
        raise refuse(f"it has {listed(extra, 3)}")
    if missing := [key for key in keys if key not in state]:
        raise refuse(f"it lacks {listed(missing, 3)}")
    weights = {keys[key]: value for key, value in state.items()}

    gates, width = weights["lstms.0.weight_hh_l0"].shape
    if gates != 4 * width:
        raise refuse("its recurrent layer is not an LSTM")
    head_width, features = weights["head.0.weight"].shape if has_head else (0, 8 * width)
    outputs = len(weights["head.2.bias"]) if has_head else 0
    if features != 8 * width or outputs not in _LABELS_BY_OUTPUTS:
        raise refuse("its classifier has another shape")
    layers = [type(module).__name__ for name, module in modules.items() if "classifier." in name]
    if layers not in ([], _HEAD_LAYERS[head]):
        raise refuse(f"its classifier is {listed(layers)}")

    encoder = next((vars(m) for m in modules.values() if hasattr(m, "pool_type")), {})
    pooling, version = encoder.get("pool_type", "max"), encoder.get("version", 1)
    if pooling not in ("max", "mean") or version not in (1, 2):
        raise refuse(f"it has pooling {pooling} and version {version}")
    config = Config(
        arch="infersent",
        word_dim=weights["lstms.0.weight_ih_l0"].shape[1],
        width=width,
        pooling=pooling,
        head=head,
        head_width=head_width,
        label_names=tuple(map(str, _LABELS_BY_OUTPUTS[outputs])),
        infersent_version=version,
    )
    unknown = ["label_names"] if has_head else []
    if not encoder:
        unknown += ["infersent_version", "pooling"]
    network, no_vectors = _network_with(config, weights), torch.empty(0, config.word_dim)
    return Checkpoint(network, [], no_vectors, unknown=tuple(unknown), is_upstream=True)


def _modules(module: StandIn, name: str = "") -> Iterator[tuple[str, StandIn]]:
    yield name, module
    for child_name, child in getattr(module, "_modules", {}).items():
        if name.count(".") < 4:  # a pickle can hold a cycle
            yield from _modules(child, f"{name}.{child_name}".lstrip("."))


def _parameters(modules: dict[str, StandIn]) -> Iterator[tuple[str, Any]]:
    for name, module in modules.items():
        for key, value in getattr(module, "_parameters", {}).items():
            yield f"{name}.{key}", value


def _tensor(value: Any) -> Any:
    """A parameter is pickled as a call on its tensor."""
    return value.arguments[0] if getattr(value, "arguments", None) else value


def _bare(key: str) -> str:
    return re.sub(r"^(module\.)?(encoder\.)?(module\.)?", "", key)
