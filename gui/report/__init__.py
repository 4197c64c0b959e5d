"""Rendering a report, and saving one from the window."""
