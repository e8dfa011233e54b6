"""Train, identify, segment, inspect, save and load."""
