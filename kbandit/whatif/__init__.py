"""What if: sweeps over a study's settings, and replays on real outcomes."""
