"""From scores on key frames to tubes: shot cuts, linking, labelling, and the one video loop."""
