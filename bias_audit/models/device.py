"""Choose between the CPU and a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from bias_audit.errors import BiasAuditError, shortened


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
        raise BiasAuditError(f"Cannot use device {name} ({reason}). Try --device cpu.") from error
    return device


@contextmanager
def memory_explained() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise BiasAuditError(
            "The GPU ran out of memory. Lower --batch-size, or use --device cpu."
        ) from error
