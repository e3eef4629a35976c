"""Every model, as batches of tensor operations, on any device."""
