"""A stream of documents: its settings, its stored state, and runs that survive a kill."""
