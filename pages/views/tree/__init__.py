"""The views of pages/tree.py."""
