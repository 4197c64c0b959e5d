"""The window. It edits a study, hands it to worker threads, and draws what comes back."""
