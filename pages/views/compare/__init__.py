"""The views of pages/compare.py."""
