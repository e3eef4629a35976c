"""The views and other parts of the larger pages."""
