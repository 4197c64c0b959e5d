"""A study in; progress and results out."""
