"""A policy in, its figures out: exact or simulated, at the worst case and beyond the mean."""
