"""What `calibrate.py` runs: the labelled corpora, the limits on the coefficients, and the fit."""
