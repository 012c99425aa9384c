import os
from pathlib import Path

import pytest

# As in a job; and tests run side by side.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def mnist_folder():
    if "MNIST_FOLDER" not in os.environ:
        pytest.skip("set MNIST_FOLDER to a folder with MNIST's four original files")
    return Path(os.environ["MNIST_FOLDER"])
