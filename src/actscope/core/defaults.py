"""Defaults that both the API and `--help` show."""

DEFAULT_BACKBONE = "google/siglip2-base-patch16-224"
DEFAULT_DETECTOR = "facebook/detr-resnet-50"
KEY_SECONDS = 0.5
