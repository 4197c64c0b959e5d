"""Sentences and headline figures."""
