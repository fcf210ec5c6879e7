"""Blocks and chart descriptions in; text, Markdown, LaTeX, HTML, data files and figures out."""
