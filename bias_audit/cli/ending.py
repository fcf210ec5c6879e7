"""How every command ends: one message and an exit status, never a traceback."""

import os
import sys
import warnings
from typing import Any

import click

from bias_audit.cli.flags import CommandWithSections
from bias_audit.core.errors import BiasAuditError, BiasAuditWarning, UsageError, naming_flags
from bias_audit.core.files import exiting_on_sigterm, guarding
from bias_audit.render.blocks import printable

UNUSABLE_INPUT, WRONG_USAGE, LIMIT_PASSED, INTERRUPTED = 1, 2, 3, 130


class Command(CommandWithSections):
    def invoke(self, ctx: click.Context) -> Any:
        _open_closed_streams()
        try:
            with (
                warnings.catch_warnings(action="always", category=BiasAuditWarning),
                naming_flags(),
                guarding(),
                exiting_on_sigterm(),
            ):
                _show_each_warning_once()
                return super().invoke(ctx)
        except BiasAuditError as error:
            tell(f"Error: {error}")
            ctx.exit(WRONG_USAGE if isinstance(error, UsageError) else UNUSABLE_INPUT)
        except MemoryError:
            tell("Error: out of memory. Use a smaller corpus or model, or a larger machine.")
            ctx.exit(UNUSABLE_INPUT)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def _open_closed_streams() -> None:
    """After `<&-` or `2>&-` Python has None for the stream, which few libraries expect."""
    for name, mode in (("stdin", "r"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115


def _show_each_warning_once() -> None:
    shown = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            tell(f"Warning: {message}")

    warnings.showwarning = show
