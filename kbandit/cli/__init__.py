"""The `kbandit` command."""
