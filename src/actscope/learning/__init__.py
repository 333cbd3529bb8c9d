"""Heads that turn features into scores: arrays in, arrays out."""
