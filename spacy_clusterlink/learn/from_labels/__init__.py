"""What `clusterlink learn` learns, with no torch."""
