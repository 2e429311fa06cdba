import os

import pytest
from hypothesis import settings
from IPython.core.interactiveshell import InteractiveShell
from support.cells import Notebook
from traitlets.config import Config

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    for name in ("AMDSCHED_CACHE_DIR", "TRITON_CACHE_DIR", "IPYTHONDIR"):
        os.environ[name] = str(tmp_path_factory.mktemp(name.lower()))


@pytest.fixture
def notebook():
    shell = InteractiveShell.instance(
        config=Config(HistoryManager={"enabled": False}, InteractiveShell={"colors": "nocolor"})
    )
    shell.run_line_magic("load_ext", "jupyter_amdsched")
    shell.run_cell("import torch, triton, triton.language as tl")
    yield Notebook(shell)
    shell.run_line_magic("unload_ext", "jupyter_amdsched")
    shell.reset()


@pytest.fixture(scope="session")
def hip_library(tmp_path_factory):
    from support.gpu import build_library

    return build_library(tmp_path_factory.mktemp("hip"))
