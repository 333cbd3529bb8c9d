"""Results drawn on the photos and video they came from."""
