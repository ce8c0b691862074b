"""What can be done with strings alone: normalising names, abbreviations, coordinations."""
