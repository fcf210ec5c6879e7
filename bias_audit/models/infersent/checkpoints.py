"""This package's checkpoint: one file of plain tensors and settings."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from bias_audit import __version__
from bias_audit.core.errors import BiasAuditError
from bias_audit.core.files import PathLike, replacing
from bias_audit.models.infersent.network import ARCHITECTURES, HEADS, POOLINGS, Config, Network
from bias_audit.models.infersent.unpickling import load_inert
from bias_audit.models.infersent.upstream import read_upstream

FORMAT = "bias-audit checkpoint"
FORMAT_VERSION = 1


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
        config, weights, unknown = read_upstream(content, path)
        network, no_vectors = _network_with(config, weights), torch.empty(0, config.word_dim)
        return Checkpoint(network, [], no_vectors, unknown=unknown, is_upstream=True)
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
    is_sound = (
        (config.arch in ARCHITECTURES and config.head in HEADS and config.pooling in POOLINGS)
        and all(isinstance(label, str) for label in config.label_names)
        and content["vectors"].shape == (len(words), config.word_dim)
    )
    if not is_sound:
        raise ValueError("unknown settings")
    network = _network_with(config, content["weights"])
    return Checkpoint(
        network, words, content["vectors"], content["vector_file"], (), content["training"]
    )
