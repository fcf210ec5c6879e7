"""A record's JSON has the fields and properties that are annotated with a meaning."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from bias_audit.core.records import IF_ANY, INLINE, Share, as_json


class Ends(NamedTuple):
    from_: Annotated[int, "The first."]
    to: Annotated[int | None, "The last."]


@dataclass
class Span:
    ends: Annotated[Ends, INLINE]
    counts: Annotated[list[int], "For each label."]
    note: Annotated[str | None, "If there is one.", IF_ANY]
    internal: Share

    @property
    def total(self) -> Annotated[int, "Their sum."]:
        return np.sum(self.counts)


def test_a_record_becomes_plain_values():
    found = as_json({"a": [Span(Ends(1, None), np.array([2, 3]), None, 0.5)]})
    assert found == {"a": [{"from": 1, "to": None, "counts": [2, 3], "total": 5}]}
    assert type(found["a"][0]["total"]) is int
    assert as_json(Span(Ends(1, 2), [], "", 0.5))["note"] == ""


def test_an_object_with_no_keys_is_not_passed_over():
    with pytest.raises(TypeError, match="object is not a record"):
        as_json([object()])
