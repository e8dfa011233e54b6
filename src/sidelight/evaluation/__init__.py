"""The protocols that measure a method on a collection, and their report."""
