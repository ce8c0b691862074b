"""The HTTP server. Only `address.py` imports without the `serve` extra."""
