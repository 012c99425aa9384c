"""Runs one job: `python -m onebit.stages JOB.json`. The first line of a job's log is its JSON."""

import gc
import json
import logging
import os
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from onebit.atomic import atomic
from onebit.errors import FAILURE, OnebitError
from onebit.tracking import file_digest, text_digest
from onebit.usage import last_line


def _check_unchanged(job: dict[str, Any]) -> None:
    """A result made from other code or data than its key says would stay stale for good."""
    changed = [path for path, digest in job["files"].items() if file_digest(path) != digest]
    if "code" in job and text_digest(job["code"]["modules"]) != job["code"]["digest"]:
        changed.append("This job's code")
    if changed:
        raise OnebitError(f"{changed[0]} changed after this run was planned. Start it again.")


def run(job: dict[str, Any]) -> None:
    _check_unchanged(job)
    receipt = job.get("receipt")
    if receipt:
        Path(receipt["path"]).unlink(missing_ok=True)
    import_module(f"onebit.stages.{job['stage']}").run(*job["outputs"], **job["arguments"])
    if receipt:
        with atomic(receipt["path"]) as scratch:
            scratch.write_text(receipt["key"])


def main() -> None:
    started = time.perf_counter()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    text = Path(sys.argv[1]).read_text().strip()
    print(text, flush=True)
    # Threaded BLAS rounds differently with each thread count. A job's threads go to its classes.
    os.environ["ONEBIT_THREADS"] = os.environ.get("OMP_NUM_THREADS", "1")
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    logging.basicConfig(stream=sys.stdout, format="%(asctime)s %(message)s")
    logging.getLogger("onebit").setLevel(logging.INFO)
    logging.captureWarnings(True)
    # Imports are most of a short job, and make many objects but little garbage.
    gc.set_threshold(100_000)
    job = json.loads(text)
    try:
        run(job)
    except OnebitError as error:
        message = f"{FAILURE}{job['outputs'][0]}:\n{error}"
        print(message)
        sys.exit(message)
    except Exception:
        logging.exception("Failed")
        raise
    print(last_line(started))
    gc.freeze()  # spares the exit a last collection


if __name__ == "__main__":
    main()
