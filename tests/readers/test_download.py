import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from onebit.common.locations import MNIST_MOMENTS, MNIST_SUBSET
from onebit.errors import InputError
from onebit.readers import originals
from support import Project, study

NAME, CONTENT = "train-labels-idx1-ubyte", bytes(range(256)) * 20
BAD = ["403", "503", "html", "half", "cut", "other"]


@pytest.fixture
def mirrors():
    """A server on loopback, where the first part of the path says how it behaves."""
    files = {f"{NAME}.gz": gzip.compress(CONTENT)}

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            _, kind, name = self.path.split("/")
            if kind.isdigit():
                return self.send_error(int(kind))
            whole = files[name]
            half = whole[: len(whole) // 2]
            bodies = {"html": b"<html>", "half": half, "cut": half, "other": gzip.compress(b"x")}
            body = bodies.get(kind, whole)
            self.send_response(200)
            self.send_header("Content-Length", str(len(whole if kind == "cut" else body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield files, lambda kinds: [f"http://127.0.0.1:{server.server_port}/{k}" for k in kinds]
        server.shutdown()


@pytest.fixture
def small_original(monkeypatch):
    monkeypatch.setitem(originals.MD5, NAME, hashlib.md5(CONTENT).hexdigest())


def test_a_bad_mirror_gives_way_to_the_next(mirrors, small_original, tmp_path):
    path = originals.original(NAME, tmp_path, mirrors[1]([*BAD, "good"]))
    assert gzip.decompress(path.read_bytes()) == CONTENT
    assert originals.original(NAME, tmp_path, []) == path


def test_when_all_fail_nothing_is_kept_and_the_folder_is_named(mirrors, small_original, tmp_path):
    with pytest.raises(InputError, match=f"Put the four original files.* in {tmp_path}"):
        originals.original(NAME, tmp_path, mirrors[1](BAD))
    assert not list(tmp_path.iterdir())


def test_a_wrong_local_file_is_refused_and_left_alone(tmp_path):
    (tmp_path / NAME).write_bytes(CONTENT)
    with pytest.raises(InputError, match="is not MNIST's file"):
        originals.original(NAME, tmp_path, [])
    assert (tmp_path / NAME).read_bytes() == CONTENT


def test_other_digits_come_from_a_mirror(mirrors, mnist_folder, tmp_path):
    files, urls = mirrors
    files |= {f"{n}.gz": gzip.compress((mnist_folder / n).read_bytes(), 1) for n in originals.MD5}
    data = {"kind": "mnist", "digits": [7, 1], "per_class": 150}
    config = study({"l2": [100]}, data, cross_check=False, moment_theory=True)
    project = Project(tmp_path, config | {"mnist_mirrors": urls(["503", "good"])})
    project.snakemake("tables")
    assert "moment_theory" in set(project.table("curves")["source"])
    errors = project.table("curves").query("quantity == 'error'")["value"]
    assert 0 < errors.min() <= errors.max() < 0.05


def test_the_committed_subset_is_what_its_rule_cuts(mnist_folder, tmp_path):
    Project(tmp_path, {"mnist_folder": str(mnist_folder)}).snakemake("mnist_subset")
    made = sorted(tmp_path.glob("results/cache/subset/*.npz"))
    for path, ours in zip(made, (MNIST_MOMENTS, MNIST_SUBSET), strict=True):
        with np.load(path) as cut, np.load(ours) as committed:
            assert list(cut) == list(committed)
            assert all(np.array_equal(cut[name], committed[name]) for name in cut)
