"""Each test runs on every kind of array that this machine has.

With WARPFIT_REQUIRE_GPU=1, a missing GPU or CuPy is a failure and not a skip.
"""

import importlib.util
import os
from dataclasses import dataclass

import numpy as np
import pytest
import torch

HAS_GPU = torch.cuda.is_available()
HAS_CUPY = HAS_GPU and importlib.util.find_spec("cupy") is not None


def require(is_present, what):
    if not is_present:
        stop = pytest.fail if os.environ.get("WARPFIT_REQUIRE_GPU") == "1" else pytest.skip
        stop(f"no {what}")


@dataclass
class Kind:
    """Turns NumPy's arrays into a framework's, and back."""

    name: str

    def __call__(self, values, dtype=None):
        array = np.array(values, dtype=dtype)
        if self.name == "numpy":
            return array
        if self.name == "cupy":
            return importlib.import_module("cupy").asarray(array)
        return torch.from_numpy(array).to(self.name)

    def numpy(self, array):
        assert type(array) is type(self([0]))
        if self.name == "cupy":
            return array.get()
        return array if self.name == "numpy" else array.cpu().numpy()

    def same(self, got, wanted):
        got, wanted = self.numpy(got), np.asarray(wanted)
        assert got.shape == wanted.shape
        if got.dtype.kind == "f":
            tolerance = {2: 4e-3, 4: 2e-5, 8: 1e-11}[got.itemsize]
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(got, wanted)


@pytest.fixture(params=["numpy", "cpu", "cuda", "cupy"])
def kind(request):
    require(request.param != "cuda" or HAS_GPU, "GPU")
    require(request.param != "cupy" or HAS_CUPY, "CuPy on a GPU")
    return Kind(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    require(request.param == "cpu" or HAS_GPU, "GPU")
    torch.manual_seed(0)
    return request.param


@pytest.fixture
def gpu():
    require(HAS_GPU, "GPU")
    torch.manual_seed(0)
    return "cuda"


@pytest.fixture
def cupy():
    require(HAS_CUPY, "CuPy on a GPU")
    return importlib.import_module("cupy")


@pytest.fixture
def rng():
    return np.random.default_rng(0)
