"""Clustering algorithms over plain arrays and records."""
