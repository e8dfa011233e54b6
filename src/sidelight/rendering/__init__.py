"""Surfaces, and how they look under a light."""
