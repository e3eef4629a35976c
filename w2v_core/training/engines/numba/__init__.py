"""Every model but a full softmax, as compiled loops on CPU threads."""
