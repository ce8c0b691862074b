"""Entities, their readers, the on-disk index and candidate search."""
