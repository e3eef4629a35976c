"""One short script per page. The scripts lay out widgets, and w2v_core does the computation."""
