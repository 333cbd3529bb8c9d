"""Who does what, where and when in photos and video."""
