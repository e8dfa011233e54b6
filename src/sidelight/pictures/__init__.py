"""Results as people see them: plots, overlays, contact sheets and tables."""
