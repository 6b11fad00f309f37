"""The first line of every report, by which one is told from the user's own files."""

MARKER = "<!-- Written by grepo triage, format 1 -->"
