"""The checks. The probe's verdicts, comparisons, page, JSON and methods all take them from here."""

from pkgutil import resolve_name

from bias_audit.probe.checks.view import CheckView

# A file in this folder, and the view there. Findings that rank alike are listed in this order.
CHECKS = {
    "edit": "edits:EditsView",
    "suite": "heuristics:HeuristicsView",
    "twins": "twins:TwinsView",
    "errors": "errors:ErrorsView",
}


def check_views() -> dict[str, type[CheckView]]:
    return {name: resolve_name(f"{__package__}.{place}") for name, place in CHECKS.items()}
