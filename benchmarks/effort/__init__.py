"""What `learning.py` needs."""
