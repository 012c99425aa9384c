import json
import os
import sys
from pathlib import Path

import pytest

# As in a job; and tests run side by side.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def mnist_folder():
    if "MNIST_FOLDER" not in os.environ:
        pytest.skip("set MNIST_FOLDER to a folder with MNIST's four original files")
    return Path(os.environ["MNIST_FOLDER"])


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs `onebit` in this process, after saving each table as NAME.csv. Gives what it prints."""
    from onebit import cli

    monkeypatch.chdir(tmp_path)

    def command(line, **tables):
        for name, table in tables.items():
            text = table if isinstance(table, str) else table.to_csv(index=False)
            Path(f"{name}.csv").write_text(text)
        monkeypatch.setattr(sys, "argv", ["onebit", *line.split()])
        cli.main()
        printed, command.stderr = capfd.readouterr()
        return json.loads(printed) if "--json" in line else printed

    return command
