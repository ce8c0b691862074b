"""Turn mentions into vectors for the stream."""
