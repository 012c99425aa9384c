"""A mixture that cannot fit in the memory at hand is refused before any work."""

import statistics

import pytest

from onebit.errors import InputError
from onebit.runner import memory
from support import MIXTURE, Project, plan, run, study

TWO_GB = memory.Limit(2, "the test")
WIDE = MIXTURE | {"d": 10**7, "n": 20, "k": 2}


def test_ulimit_refuses_a_wide_mixture(tmp_path):
    project = Project(tmp_path, study({"l2": [1]}, WIDE))
    limited = ["sh", "-c", 'ulimit -v 3000000 && exec "$@"', "sh"]
    done = run([*limited, *project.command()], tmp_path, check=False)
    assert done.returncode == 1
    assert "the limit is 3.1 GB, set by ulimit -v" in done.stdout
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/jobs/mine", {"jobs/memory.max": "500000000", "jobs/mine/memory.max": "max"}),
        ("4:memory:/outside\n3:cpu:/", {"memory/memory.limit_in_bytes": "500000000"}),
    ],
)
def test_a_cgroup_limits_memory_unless_the_config_does(membership, files, tmp_path, monkeypatch):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.limit(None) == (0.5, "this container or cgroup")
    assert memory.limit(64) == (64, "max_memory_gb")


def test_the_theory_alone_is_refused_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = study(data=WIDE | {"d": 5 * 10**6}, simulate=False)
    with pytest.raises(InputError, match=r"needs about .* Make it smaller\. "):
        memory.check(plan(config), TWO_GB)


@pytest.mark.parametrize("general", [{}, {"priors": [0.3, 0.7]}])
def test_a_theory_that_is_left_out_needs_no_memory(general, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    memory.check(plan(study(data=WIDE | general, simulate=False)), TWO_GB)


def test_planning_does_not_loop_over_millions_of_features(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(statistics.NormalDist, "inv_cdf")
    (each,) = plan(study({"l1": "auto"}, WIDE, simulate=False)).study.experiments
    assert len(each.lambdas["l1"]) == 40
