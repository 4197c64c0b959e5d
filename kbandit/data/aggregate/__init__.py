"""Adding rows up by arm, and by day or test."""
