"""Blocks as LaTeX that compiles under pdfLaTeX and fits the page."""
