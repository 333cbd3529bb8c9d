"""Measurements on real data. docs/benchmarks.md gives each command and its result."""
