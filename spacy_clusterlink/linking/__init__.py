"""The `Linker` and its stages, which work on plain text and offsets."""
