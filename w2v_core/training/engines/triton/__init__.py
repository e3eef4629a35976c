"""The four classic models, as a CUDA kernel."""
