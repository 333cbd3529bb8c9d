"""Deep parts: detectors of heads, torsos and legs, and classifiers that look at each part."""
