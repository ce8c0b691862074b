"""Spread the work that needs no order over processes or machines."""
