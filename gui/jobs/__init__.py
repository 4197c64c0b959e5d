"""Work in other threads, and what is kept of it."""
