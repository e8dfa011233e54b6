"""Fits the weights that ship with the `signature` and `deep` methods. Run `python -m training --help`."""
