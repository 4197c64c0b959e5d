"""The study: its model, its limits, its file, and its translation to standard units."""
