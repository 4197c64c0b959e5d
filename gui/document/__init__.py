"""The study that the window edits: its draft, its file and its recovery."""
