"""Benches that several experiments share, each with its physics."""
