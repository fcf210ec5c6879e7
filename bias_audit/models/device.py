"""Choose a device, and explain when its memory runs out. All that runs on PyTorch shares this."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from bias_audit.core.errors import BiasAuditError, option, shortened

# Only CUDA's allocator has an error class of its own. The others raise a plain RuntimeError.
_OUT_OF_MEMORY = re.compile(
    "out of memory|can(no|')t allocate memory|not enough memory|bad.alloc|ALLOC_FAILED"
    "|invalid buffer size",
    re.IGNORECASE,
)


def choose_device(name: str | None) -> torch.device:
    if name in (None, "auto", "gpu"):
        available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        fallback = "cuda" if name == "gpu" else "cpu"
        name = next((kind for kind, is_there in available.items() if is_there), fallback)
    try:
        device = torch.device(str(name))
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = shortened(str(error).partition("\n")[0], 100)
        raise BiasAuditError(
            f"Cannot use device {name} ({reason}). Try {option('device', 'cpu')}."
        ) from error
    return device


@contextmanager
def memory_explained(remedy: str = "use a smaller model") -> Iterator[None]:
    """`remedy` is what helps with this kind of model, beside smaller batches."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        is_typed = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not (is_typed or _OUT_OF_MEMORY.search(str(error))):
            raise
        raise BiasAuditError(
            f"The model ran out of memory. Lower {option('batch_size')}, {remedy}, "
            f"or choose a device with more memory with {option('device')}."
        ) from error
