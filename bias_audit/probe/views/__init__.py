"""The probe's result as tables, charts and data."""
