"""The map viewer, which runs in a browser. It has no dependencies, so it embeds in one file.

Plotly would make that file several times as large. Python builds the scene, and the viewer only
positions labels and draws.
"""

from pathlib import Path

VIEWER_STYLE = Path(__file__).with_name("viewer.css")
