"""Short names for corpora, for the heads of columns and for legends."""

from collections.abc import Sequence

from bias_audit.render.blocks import last_parts

_JOINED_BY = " + "  # in the name of a corpus that was read from several files


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Each file without its folders, if that still tells the files apart."""
    files = last_parts([file for name in names for file in name.split(_JOINED_BY)])
    return {name: _JOINED_BY.join(files[file] for file in name.split(_JOINED_BY)) for name in names}
