"""Measurements of accuracy, speed and memory. `python -m benchmarks` runs them and writes docs/benchmarks.md."""
