"""Train, identify, segment, save and load."""
