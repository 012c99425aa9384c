import json
import sys

import h5py
import numpy as np
import pytest

from onebit.cache import storage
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


def test_zeroed_bytes_anywhere_are_named_or_harmless(tmp_path):
    tree = {"W": np.random.default_rng(0).normal(size=(9, 4)), "classes": ["aster", "iris"]}
    with storage.create(tmp_path / "a.h5", "test", {}) as file:
        file.put({"group": tree})
    whole, named = (tmp_path / "a.h5").read_bytes(), 0
    for start in range(0, len(whole), 8):
        (tmp_path / "b.h5").write_bytes(whole[:start] + bytes(4) + whole[start + 4 :])
        try:
            with storage.read(tmp_path / "b.h5") as file:
                arrays = file.group("group").arrays()
        except OnebitError as error:
            named += "b.h5 is damaged" in str(error)
        else:
            np.testing.assert_equal(arrays, tree)
    assert named > tree["W"].size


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
    code = "import numpy; from onebit.cache import storage\n"
    code += "with storage.create('out/a.h5', 'test', {}) as f: f.put({'X': numpy.eye(500)})"
    limited = ["bash", "-c", 'ulimit -f 400; exec "$0" -c "$1"', sys.executable, code]
    done = run(limited, tmp_path, check=False)
    assert done.returncode == 1
    assert "OnebitError: Could not write out/a.h5" in done.stdout.splitlines()[-1]
    assert not list((tmp_path / "out").iterdir())
