"""Find the entities whose names are most like a query."""
