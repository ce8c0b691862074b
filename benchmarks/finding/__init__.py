"""What `calibrate_finder.py` runs: raw texts with their labels, the limits on the weights, and the fit."""
