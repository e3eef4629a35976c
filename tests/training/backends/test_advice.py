import pytest
import torch

from w2v_core.training.backends import advice


@pytest.mark.parametrize(
    ("gpu_info", "cuda_version", "has_cuda", "expected"),
    [
        ("", None, False, None),
        ("RTX 4090, 580.1, 8.9", "13.0", True, None),
        ("RTX 4090, 580.1, 8.9", None, False, "--torch-backend cu132"),
        ("RTX 4090, 580.1, 8.9", "13.2", True, None),
        ("RTX 3060, 570.2, 8.6", None, False, "cu126 --with torch==2.14.1"),
        ("RTX 3060, 535.2, 8.6", "13.2", False, "cu126 --with torch==2.14.1"),
        ("GTX 1080, 580.1, 6.1", "13.2", True, "cu126 --with torch==2.14.1"),
        ("GTX 1080, 550.1, 6.1", "12.6", True, None),
        ("RTX 5090, 570.1, 12.0", "13.0", False, "driver to 580"),
        ("RTX 5090, 570.1, 12.0", "12.8", True, None),
        ("Tesla K80, 470.1, 3.7", "13.0", False, "stays on the CPU"),
        ("Card, 580.1, [N/A]", None, False, None),
    ],
)
def test_install_advice_matches_gpu(monkeypatch, gpu_info, cuda_version, has_cuda, expected):
    monkeypatch.setattr(advice, "query_nvidia_smi", lambda _: f"{gpu_info}\n")
    monkeypatch.setattr(advice, "get_available_devices", lambda: ("cpu", "cuda")[: 1 + has_cuda])
    monkeypatch.setattr(torch.version, "cuda", cuda_version)
    message = advice.get_install_advice()
    assert expected in message if expected else message is None
