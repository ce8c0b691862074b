"""Model-free affinities, and the linking of one document with them. Knows nothing of spaCy."""
