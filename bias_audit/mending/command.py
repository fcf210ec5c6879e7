"""The command that mends a corpus."""

from typing import Annotated, Literal

import bias_audit
from bias_audit.analyzers.commands import Encoder, Ngram, NgramFile, WordPairs
from bias_audit.cli.old_options import Option, RequiredCorpora, Seed, Texts, command
from bias_audit.cli.old_outputs import Files, ForPaper, Outputs
from bias_audit.cli.old_reading import Reading
from bias_audit.cli.process import share_freed_memory, use_one_blas_thread
from bias_audit.render.formats import FORMATS, PAGE


@command
def mend(
    output: Annotated[
        str,
        Option(
            "-o --output FILE",
            "Write the kept rows here. With the ending of CORPUS they are copied as they are; "
            ".jsonl, .json, .csv, .tsv, .parquet or .arrow asks for that form.",
            required=True,
        ),
    ],
    trained_on: Annotated[
        Texts,
        Option(
            "--trained-on CORPUS",
            "Mend CORPUS as a test corpus, for models that were trained on this one. [default: "
            "mend it as a training corpus]",
        ),
    ],
    eval: Annotated[
        Texts,
        Option(
            "--eval CORPUS",
            "Test the mended training corpus on this one; repeatable. [default: on pairs that are "
            "held out]",
        ),
    ],
    only: Annotated[
        Texts, Option("--only NAMES", "Remove just these shortcuts, as in baseline,premise.")
    ],
    method: Annotated[
        Literal["balance", "z-filter", "aflite"] | None,
        Option(
            "--method",
            "How to choose the pairs: by balancing every feature over the labels, as in Wu et al. "
            "2022, or as in Le Bras et al. 2020. [default: balance]",
        ),
    ],
    weights: Annotated[bool, Option("--weights", "Keep every row, and add a column of weights.")],
    tolerance: Annotated[
        float | None,
        Option(
            "--tolerance POINTS",
            "The target: each rule that is tested should be within this many points of chance. "
            "[default: 2]",
        ),
    ],
    seed: Seed,
    word_pairs: WordPairs,
    ngram: Ngram,
    ngram_file: NgramFile,
    encoder: Encoder,
    format: Annotated[
        str | None,
        Option(
            "--format",
            "The format of the result. [default: text, or from the ending of --result]",
            choices=(*FORMATS, PAGE),
        ),
    ],
    result: Annotated[
        str | None,
        Option(
            "--result FILE", "Write the result here instead of printing it; .html makes a page."
        ),
    ],
    pairs: Annotated[
        str | None,
        Option("--pairs FILE", "Write every pair, with whether it was kept and why not."),
    ],
    for_paper: ForPaper,
    reading: Reading,
    corpus: RequiredCorpora,
) -> None:
    """Drop the pairs that give labels away, and test whether that worked.

    The test has two judges that the mending never used. Mending can cost many pairs, and a model
    that is trained on the rest usually gets worse on ordinary data.

    \b
      bias-audit mend train.jsonl -o mended.jsonl --eval dev.jsonl
      bias-audit mend test.jsonl -o fair.jsonl --trained-on train.jsonl
    """
    if not encoder:
        use_one_blas_thread()
        share_freed_memory()
    from bias_audit.cli.old_running import Run

    if output == "-":
        raise bias_audit.BiasAuditError("The proof goes to standard output, so give -o a file.")
    outputs = Outputs(format, Files(result, pairs, for_paper), also=[output], has_page=True)
    run = Run(reading, outputs, [*corpus, *eval, *trained_on], [word_pairs, ngram_file])
    run.finish(
        bias_audit.mend,
        corpus=run.read(corpus),
        output=output,
        trained_on=run.read(trained_on),
        eval=run.read_each(eval),
        only=only,
        method=method,
        weights=weights,
        tolerance=tolerance,
        seed=seed,
        word_pairs=word_pairs,
        ngram=ngram,
        ngram_file=ngram_file,
        encoder=encoder,
    )
