"""Initial embeddings that are not random: PPMI-SVD, or a pretrained source."""
