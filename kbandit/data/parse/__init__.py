"""Cells as numbers and dates, and rows as figures."""
