"""One outline of the findings, written as Markdown or as HTML."""
