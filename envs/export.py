"""Derives onebit.yaml from uv.lock: `uv run python envs/export.py`."""

import subprocess
from pathlib import Path

import yaml

ENVIRONMENT = Path(__file__).with_name("onebit.yaml")


def environment() -> str:
    command = ["uv", "export", "--frozen", "--no-dev", "--no-emit-project"]
    command += ["--no-hashes", "--no-annotate", "--no-header"]
    # Jobs run without Snakemake.
    command += ["--prune", "snakemake", "--prune", "snakemake-executor-plugin-slurm"]
    pins = subprocess.check_output(command, cwd=ENVIRONMENT.parent, text=True).splitlines()
    version = (ENVIRONMENT.parents[1] / ".python-version").read_text().strip()
    dependencies = [f"python={version}", "pip", {"pip": pins}]
    content = {"channels": ["conda-forge"], "dependencies": dependencies}
    return "# Made from uv.lock by envs/export.py.\n" + yaml.safe_dump(content, width=200)


if __name__ == "__main__":
    ENVIRONMENT.write_text(environment())
