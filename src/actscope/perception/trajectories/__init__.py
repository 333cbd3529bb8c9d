"""Dense trajectories (Wang et al. 2013): points followed on optical flow, and what surrounds them."""
