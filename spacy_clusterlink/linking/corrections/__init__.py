"""A curator's corrections, which overrule the finder and the linker."""
