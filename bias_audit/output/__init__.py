"""Plain tables and chart descriptions in; text, Markdown, LaTeX, CSV and figures out."""
