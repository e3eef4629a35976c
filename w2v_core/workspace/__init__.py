"""Stored runs, and the sessions, background jobs and sweeps that create them."""
