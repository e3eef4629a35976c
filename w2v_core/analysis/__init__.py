"""Analysis of a trained run: maps, scores, stability, quotations and group differences."""
