import pytest
from support.gpu import rocm_device


@pytest.fixture
def gpu(hip_library):
    with rocm_device(hip_library) as gpu:
        yield gpu
