"""Projections of word vectors to two or three dimensions. Nothing here may import torch."""

from w2v_core.analysis.maps.animation import MapAnimation, build_animation
from w2v_core.analysis.maps.close_ups import build_analogy_layout, build_neighbour_layout
from w2v_core.analysis.maps.colourings import (
    Colouring,
    colour_by_frequency,
    colour_by_recall,
    colour_by_region,
    colour_by_selection,
    colour_by_stability,
    colour_by_usage,
)
from w2v_core.analysis.maps.export import render_map_csv, render_map_html
from w2v_core.analysis.maps.geometry import Points
from w2v_core.analysis.maps.layout import Layout, pack_rows, unpack_rows
from w2v_core.analysis.maps.methods import METHODS, MIN_MAP_WORDS, MapConfig, list_map_sizes
from w2v_core.analysis.maps.regions import DEFAULT_REGION_COUNT, MAX_REGIONS, Regions
from w2v_core.analysis.maps.scene import (
    LINKS_CAPTION,
    Highlights,
    Scene,
    build_caption,
    build_scene,
    describe_recall,
)
from w2v_core.analysis.maps.viewer import VIEWER_STYLE
