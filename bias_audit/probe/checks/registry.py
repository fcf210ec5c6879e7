"""The checks. The probe's summary, its JSON and its comparisons of models take them from here."""

from bias_audit.probe import checks
from bias_audit.probe.checks.check import Check

CHECKS: dict[str, type[Check]] = {
    "edit": checks.edits.Edits,
    "suite": checks.heuristics.Heuristics,
    "twins": checks.twins.Twins,
    "errors": checks.errors.Errors,
}
