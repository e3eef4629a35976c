"""Computation for the teaching pages: traced updates, the Huffman tree, and BERT.

This file imports nothing, so that the modules that need no torch load without it.
"""
