"""The model folder and its format versions."""
