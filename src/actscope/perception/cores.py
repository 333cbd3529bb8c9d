"""How many photos, frames or videos are worked on at once."""

import cv2

_MAX_WORKERS = 8


def worker_count() -> int:
    return min(cv2.getNumberOfCPUs(), _MAX_WORKERS)
