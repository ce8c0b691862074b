"""What lets a scispaCy user keep their settings and components. Nothing here imports scispaCy."""
