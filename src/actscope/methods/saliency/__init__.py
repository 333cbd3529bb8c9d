"""Saliency pooling (Ballas et al. 2013): classes of whole videos, or along a timeline, without boxes."""
