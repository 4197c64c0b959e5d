"""Speed and memory, measured beside baselines in one run: `make benchmark`."""
