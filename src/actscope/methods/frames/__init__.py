"""The whole-frame two-stream baseline: one class for a clip, from the tubes of its whole frames."""
