"""The three steps of the What it learns page."""
