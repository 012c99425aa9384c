import json
import sys

import h5py
import numpy as np
import pytest

from onebit import storage
from onebit.errors import OnebitError
from support import run


@pytest.fixture
def stored(tmp_path):
    with storage.create(tmp_path / "a.h5", "test", {"d": 3}) as file:
        file.put({"trials": {"10": {"W": np.eye(200)}}, "classes": ["é", "NA"]})
        file.put({"trials": {"2": {"W": 1.5}}})
    return tmp_path / "a.h5"


def test_a_file_keeps_arrays_order_and_provenance(stored):
    with storage.read(stored) as file:
        assert file.group("trials").names() == ["10", "2"]
        assert np.array_equal(file["trials/10/W"], np.eye(200))
        assert (file["classes"].tolist(), file.parameters) == (["é", "NA"], {"d": 3})
    with h5py.File(stored) as file:
        assert set(file.attrs) == {"format_version", "kind", "parameters", "versions"}
        assert json.loads(file.attrs["versions"])["numpy"] == np.__version__


def test_a_file_cut_in_half_is_named_with_the_remedy(stored):
    stored.write_bytes(stored.read_bytes()[: stored.stat().st_size // 2])
    with pytest.raises(OnebitError, match=r"a\.h5 is damaged.*Delete it"), storage.read(stored):
        pass


def test_a_later_format_is_refused(stored):
    with h5py.File(stored, "r+") as file:
        file.attrs["format_version"] = storage.FORMAT_VERSION + 1
    with pytest.raises(OnebitError, match="upgrade"), storage.read(stored):
        pass


def test_reading_takes_no_lock(stored):
    import fcntl

    with stored.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with storage.read(stored) as file:
            assert file["trials/2/W"] == 1.5


def test_a_full_disk_leaves_no_file_and_says_why(tmp_path):
    job = {"d": 200, "n": 200, "k": 2, "r": 0, "c": 0, "sigma": 1, "seed": 0, "trials": [0, 1]}
    description = {"stage": "mixture", "outputs": ["out/a.h5"], "arguments": job, "files": {}}
    (tmp_path / "job.json").write_text(json.dumps(description))
    limited = ["bash", "-c", 'ulimit -f 400; exec "$0" -m onebit.stages job.json', sys.executable]
    done = run(limited, tmp_path, check=False)
    assert done.returncode == 1
    assert "Could not write out/a.h5" in done.stdout
    assert "Traceback" not in done.stdout
    assert not list((tmp_path / "out").iterdir())
