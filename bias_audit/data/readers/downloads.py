"""Corpora known by name, downloaded once into the user's cache."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from bias_audit.core.errors import BiasAuditError, listed


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str
    member_pattern: str
    splits: tuple[str, ...]


ARCHIVES = {
    "snli": Archive(
        "https://nlp.stanford.edu/projects/snli/snli_1.0.zip",
        "afb3d70a5af5d8de0d9d81e2637e0fb8c22d1235c2749d83125ca43dab0dbd3e",
        "snli_1.0/snli_1.0_{}.jsonl",
        ("train", "dev", "test"),
    ),
    "mnli": Archive(
        "https://cims.nyu.edu/~sbowman/multinli/multinli_1.0.zip",
        "049f507b9e36b1fcb756cfd5aeb3b7a0cfcb84bf023793652987f7e7e0957822",
        "multinli_1.0/multinli_1.0_{}.jsonl",
        ("train", "dev_matched", "dev_mismatched"),
    ),
}


def is_corpus_name(name: str) -> bool:
    return ":" in name and name.partition(":")[0].lower() in ARCHIVES


def fetch(name: str) -> tuple[Path, str]:
    """The cached archive for a name such as `snli:dev`, and the member to read."""
    import pooch

    corpus, _, split = name.lower().partition(":")
    archive = ARCHIVES[corpus]
    if split not in archive.splits:
        known = listed(f"{corpus}:{split}" for split in archive.splits)
        raise BiasAuditError(f"There is no corpus {name}. Choose from {known}.")
    folder = Path(os.environ.get("BIAS_AUDIT_CACHE") or pooch.os_cache("bias-audit"))
    file_name = archive.url.rpartition("/")[2]
    try:
        pooch.retrieve(
            archive.url,
            f"sha256:{archive.sha256}",
            file_name,
            folder,
            progressbar=sys.stderr.isatty(),
        )
    except (OSError, ValueError) as error:
        reason = "the file has the wrong hash" if "hash" in str(error) else type(error).__name__
        raise BiasAuditError(
            f"Could not download {name} ({reason}). Fetch {archive.url} by hand, "
            f"save it as {folder / file_name}, and run this again."
        ) from error
    return folder / file_name, archive.member_pattern.format(split)
