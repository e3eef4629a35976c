"""The views of pages/map.py."""
