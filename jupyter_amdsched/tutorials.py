"""`amdsched tutorials`: copy the tutorial notebooks out, and open them."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

from .errors import AmdschedError

_PACKAGE = Path(__file__).parent


def copy_to(folder: Path) -> None:
    """A file that is there already may hold the user's work, and is left alone."""
    source = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"
    folder.mkdir(parents=True, exist_ok=True)
    for path in (*source.glob("*.ipynb"), *source.glob("*.json")):
        if not (folder / path.name).exists():
            shutil.copyfile(path, folder / path.name)


def open_in_jupyterlab(folder: Path) -> int:
    if not importlib.util.find_spec("jupyterlab"):
        raise AmdschedError(f"The tutorials are in {folder}. To open them, run: pip install jupyterlab")
    return subprocess.call(
        [sys.executable, "-m", "jupyterlab", min(each.name for each in folder.glob("*.ipynb"))], cwd=folder
    )
