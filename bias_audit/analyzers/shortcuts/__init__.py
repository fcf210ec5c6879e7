"""A file for each shortcut: its rule, its record, its wording and its public function."""
