"""Boxes, results and errors. This layer depends on NumPy alone."""
