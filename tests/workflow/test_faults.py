import os
import signal
import subprocess
import time

import numpy as np

from support import Project, study

CONFIG = study({"l2": [1, 10], "l1": [1, 5], "linf": [10, 50]}, trials=141)


def test_ten_kills_change_no_table_and_keep_finished_work(tmp_path):
    calm, troubled = (Project(tmp_path / name, CONFIG) for name in ("calm", "troubled"))
    calm.snakemake("tables", cores=1)

    def progress():
        return len(troubled.cached())

    rng, written, redone = np.random.default_rng(0), set(), []
    for _ in range(10):
        enough = progress() + rng.integers(1, 5)
        with subprocess.Popen(
            troubled.command("tables"),
            cwd=troubled.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            # A random moment after a few more jobs, however fast the machine is.
            while process.poll() is None and progress() < enough:
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.02))
            assert process.poll() is None
            os.killpg(process.pid, signal.SIGKILL)
        troubled.snakemake("--unlock")
        now = troubled.cached()
        redone.append(len(written - now.items()))
        written = now.items()

    troubled.snakemake("tables")
    assert troubled.tables() == calm.tables()
    # Only a file that a running job had just written, two at most a kill, may be made again.
    # The next run may be killed before it gets to that file, so the counts are added up.
    redone.append(len(written - troubled.cached().items()))
    assert (np.cumsum(redone) <= 2 * np.arange(len(redone))).all()
    assert sum(redone) < len(written) / 2
