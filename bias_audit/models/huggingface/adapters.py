"""PEFT adapters: a few trained weights, and the name of the model that they go on."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import transformers
from transformers.utils import cached_file, find_adapter_config_file

from bias_audit.core.errors import BiasAuditError

_PREFIX = "base_model.model."
_OUTPUT_LAYER = re.compile(
    r"\.(classifier|score|logits_proj|(classifier|classification_head)\.out_proj)\.weight$"
)


@dataclass(frozen=True)
class Adapter:
    source: str
    config: Any
    weights: dict[str, Any]

    @classmethod
    def find(cls, source: str) -> "Adapter | None":
        if find_adapter_config_file(source) is None:
            return None
        if find_spec("peft") is None:
            raise BiasAuditError(
                f"{source} is a PEFT adapter, and peft is not installed. In your clone of "
                "bias-audit, run: pip install '.[hf]'"
            )
        import peft

        config = peft.PeftConfig.from_pretrained(source)
        if getattr(config, "megatron_config", None):
            raise BiasAuditError(
                f"{source} asks for a Python module to be imported (megatron_config), so it was "
                "refused. Merge the adapter into its model, and give that."
            )
        if not config.base_model_name_or_path:
            raise BiasAuditError(
                f"{source} does not say which model it adapts. Fill in base_model_name_or_path in "
                "its adapter_config.json."
            )
        return cls(source, config, peft.load_peft_weights(source, device="cpu"))

    @property
    def base(self) -> str:
        return str(self.config.base_model_name_or_path)

    @property
    def virtual_tokens(self) -> int:
        """A tuned prompt takes up some of the model's positions."""
        return getattr(self.config, "num_virtual_tokens", None) or 0

    def has_tokenizer(self) -> bool:
        return find_file(self.source, "tokenizer_config.json") is not None

    def borrows_labels(self) -> bool:
        """PEFT saves no label names, so they come from the base unless a config was added."""
        return find_file(self.source, "config.json") is None

    def model_config(self) -> Any:
        """The base's, with as many outputs as the adapter's own classifier has."""
        source = self.base if self.borrows_labels() else self.source
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        for name, weight in self.weights.items():
            if _OUTPUT_LAYER.search(name) and len(weight) != config.num_labels:
                config.num_labels = len(weight)
        return config

    def apply(self, base: Any, untrained: set[str]) -> tuple[Any, set[str]]:
        """The adapted model, and the names of the weights that neither file has."""
        import peft

        model = peft.PeftModel.from_pretrained(
            base, self.source, config=self.config, torch_device="cpu"
        )
        expected = set(peft.get_peft_model_state_dict(model, save_embedding_layers=False))
        missing = {*(_PREFIX + name for name in untrained), *expected} - set(self.weights)
        return model, {name.removeprefix(_PREFIX) for name in missing}


def find_file(source: str, name: str) -> str | None:
    """The path of a file that a model, in a folder or on the hub, may or may not have."""
    try:
        return cached_file(source, name)
    except OSError:
        return None
