import subprocess
import sys

import pytest

from support import run

SOLVE = """
import hashlib, numpy as np
from onebit.metrics import gmm_errors
from onebit.solvers import solve_path
X = np.random.default_rng(0).normal(size=(90, 130))
for penalty in ("l1", "linf"):
    W = solve_path(X, np.eye(3)[np.arange(90) % 3], penalty, [1, 10, 30]).weights
    print(hashlib.sha256(W.tobytes() + gmm_errors(W, X[:3], 1).tobytes()).hexdigest())
"""


def test_racing_compilers_and_a_later_reader_of_their_cache_agree_to_the_bit(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    command = [sys.executable, "-c", SOLVE]
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    compiled = {racer.communicate()[0] for racer in racers}
    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
    assert compiled == {run(command, tmp_path).stdout}
    assert written
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}


@pytest.mark.parametrize("blocked", [[], ["cache"], ["cache", "__pycache__"]])
def test_an_edit_to_a_callee_in_another_file_is_seen(tmp_path, blocked):
    for name in blocked:
        (tmp_path / name).touch()  # not even root can write below a file
    header = "from onebit.common.jit import kernel\n"
    caller = "from inner import g\n@kernel\ndef f():\n    return g()\nprint(f())\n"
    (tmp_path / "outer.py").write_text(header + caller)
    for value in ("1", "22"):
        (tmp_path / "inner.py").write_text(f"{header}@kernel\ndef g():\n    return {value}\n")
        done = run([sys.executable, "outer.py"], tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        assert done.stdout.strip() == value
