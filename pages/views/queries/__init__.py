"""The views of pages/queries.py."""
