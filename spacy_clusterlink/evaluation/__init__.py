"""Scores against gold labels, the export and the report."""
