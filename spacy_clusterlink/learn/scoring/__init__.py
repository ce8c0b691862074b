"""The trained scorer: which pairs its cross-encoders read, what they learn from, and what their scores mean."""
