"""Benchmarks that users can rerun: make bench."""
