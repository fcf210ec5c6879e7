"""The corpus that an audit takes when it is given none."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from bias_audit.core.errors import warn
from bias_audit.core.options import Option
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.json_files import JsonLines
from bias_audit.data.readers.options import ReadOptions
from bias_audit.data.readers.reading import CorpusLike, read_corpus, read_source
from bias_audit.data.readers.streams import Stream

VARIABLE = "BIAS_AUDIT_CORPUS"
EXAMPLE = Path(__file__).parents[1] / "example.jsonl"

AUDITED = Option(
    "CORPUS", "Anything that `read_corpus` takes.", default="a small bundled example", file="corpus"
)
Audited = Annotated[CorpusLike | None, AUDITED]


def corpus_or_default(source: CorpusLike | None) -> Corpus:
    return default_corpus(ReadOptions()) if source is None else read_corpus(source)


def default_corpus(options: ReadOptions) -> Corpus:
    if named := os.environ.get(VARIABLE):
        notice = warn(f"No corpus was given, so this is {named}, from ${VARIABLE}.")
        corpus = read_source(named, options)
    else:
        notice = warn(
            "No corpus was given, so this is the bundled example: made-up, model-labelled pairs "
            "with shortcuts written into them. Its figures say nothing about any real corpus."
        )
        corpus = read_source(
            JsonLines(Stream.of_file(EXAMPLE, "bundled example", options.encoding)), options
        )
    return replace(corpus, warnings=(notice, *corpus.warnings))
