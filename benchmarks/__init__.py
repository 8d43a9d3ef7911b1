"""Timings and accuracy figures. Run one as `python -m benchmarks.NAME` from the project's root."""
