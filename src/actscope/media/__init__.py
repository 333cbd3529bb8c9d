"""Finding, decoding and encoding photos and video."""
