import os
import signal
import subprocess
import time

import numpy as np

from support import Project, study

CONFIG = study({"l2": [1, 10], "l1": [1, 5], "linf": [10, 50]}, trials=21)


def test_ten_kills_change_no_table_and_keep_finished_work(tmp_path):
    calm, troubled = (Project(tmp_path / name, CONFIG) for name in ("calm", "troubled"))
    calm.snakemake("tables", cores=1)

    rng, kept = np.random.default_rng(0), {}
    for _ in range(10):
        count = len(troubled.cached())
        with subprocess.Popen(
            troubled.command("tables"),
            cwd=troubled.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            # A random moment once work is under way, however fast the machine is.
            while process.poll() is None and len(troubled.cached()) <= count:
                time.sleep(0.02)
            time.sleep(rng.uniform(0, 0.5))
            assert process.poll() is None
            os.killpg(process.pid, signal.SIGKILL)
        troubled.snakemake("--unlock")
        now = troubled.cached()
        # Only what the two running jobs had just written may be made again.
        assert len(kept.items() - now.items()) <= 2
        kept = now

    troubled.snakemake("tables")
    assert len(kept.items() - troubled.cached().items()) <= 2
    assert troubled.tables() == calm.tables()
