"""Labelled text, and what is fitted to it without torch."""
