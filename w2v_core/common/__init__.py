"""Shared infrastructure: errors, messages, settings, progress and atomic files."""
