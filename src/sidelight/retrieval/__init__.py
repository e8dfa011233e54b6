"""The index, and nearest neighbours in it."""
