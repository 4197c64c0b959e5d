"""The study form."""
