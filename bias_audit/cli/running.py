"""The steps that every command takes around its call to the library."""

import os
import sys
from collections.abc import Callable
from typing import Any

from bias_audit.cli.inputs import Inputs, Options
from bias_audit.cli.outputs import Outputs
from bias_audit.results import Result


def given(options: Options) -> Options:
    """Only what the user gave, so that the library's defaults are the only ones."""
    return {
        key: value for key, value in options.items() if not (value in (None, ()) or value is False)
    }


def run(
    function: Callable[..., Result],
    options: Options,
    has_page: bool = False,
    default: Callable[[], Any] | None = None,
) -> Result:
    # transformers would draw bars into a log, and explain at length what one message here says.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", str(int(not sys.stderr.isatty())))
    options = given(options)
    inputs, outputs = Inputs(options), Outputs(options, has_page)
    outputs.check(inputs.paths)
    names = options.pop("corpus", ())
    options["corpus"] = default() if default and not names else inputs.read(names)
    if "eval" in options:
        options["eval"] = inputs.read_each(options["eval"])
    for key in {"dev", "trained_on"} & set(options):
        options[key] = inputs.read(options[key])
    if "checkpoint" not in options and (models := inputs.load_models(options)):
        options["model"] = models
    outputs.check(inputs.paths)  # again, now that the files beside and inside them are known
    result = function(**options)
    outputs.write(result)
    return result
