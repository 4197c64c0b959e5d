"""Tables in: reading files as people save them, and summarising each arm."""
