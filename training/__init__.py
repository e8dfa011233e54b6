"""Fits the weights that ship for search and for the classifiers. Run `python -m training --help`."""
