"""Selection of a run's engine and device, based on a self-check on this machine."""

from w2v_core.training.backends.advice import get_install_advice
from w2v_core.training.backends.forecast import forecast_device
from w2v_core.training.backends.hardware import (
    get_available_devices,
    list_allowed_backends,
    list_backends,
)
