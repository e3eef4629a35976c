"""The code that updates weights. Each engine is tested against the network's autograd."""
