"""A whole run: default settings, initialization, engines, device selection and the `Model`."""
