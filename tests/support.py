"""Running the workflow as a user would, in a scratch folder."""

import os
import re
import shutil
import struct
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from onebit.config.experiments import Study
from onebit.config.loading import load_study
from onebit.runner.plan import Plan
from onebit.theory import predict

ROOT = Path(__file__).parents[1]
MIXTURE = {"kind": "gmm", "d": 30, "n": 24, "k": 3, "r": 0.5, "c": 0.125, "sigma": 1}
BALANCED = MIXTURE | {"sampling": "balanced"}


def study(lambdas=None, data=MIXTURE, trials=2, **settings):
    """A config of one small experiment; `settings` go to the experiment."""
    experiment = {"name": "a", "data": data, "lambdas": lambdas or {"l1": [1, 5]}}
    return {"trials": trials, "experiments": [experiment | settings]}


def columns_of(**arguments):
    """`predict`, as plain arrays."""
    return {name: column.to_numpy() for name, column in predict(**arguments).items()}


def blobs(n, d, k, distance=3):
    """Gaussian classes of unit noise, whose means are about √2·distance apart."""
    rng, y = np.random.default_rng(d), np.arange(n) % k
    means = np.linalg.qr(rng.normal(size=(max(d, k), k)))[0][:d].T * distance
    return means[y] + rng.normal(size=(n, d)), y


def plan(config, files=()):
    return Plan(Study(load_study(config, files)))


def copy_checkout(folder):
    """A copy of the workflow whose code a test may edit."""
    for name in ("workflow", "config", "data", "docs", "envs", "profiles"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("Snakefile", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def write_idx(path, array):
    header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
    path.write_bytes(header + array.astype(np.uint8).tobytes())


def run(command, cwd, check=True, timeout=600, **environment):
    """Standard output and error come back together, as `.stdout`."""
    done = subprocess.run(
        ["timeout", "-k", "5", str(timeout), *map(str, command)],
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert not check or done.returncode == 0, done.stdout[-5000:]
    return done


@contextmanager
def opened(path):
    """A page in a browser that is offline. It must raise no error and open no dialog."""
    browser = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not browser:
        pytest.skip("needs chromium or google-chrome on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(offline=True)
        problems = []
        for event in ("pageerror", "requestfailed"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("dialog", lambda dialog: (problems.append(dialog), dialog.dismiss()))
        page.goto(path.as_uri())
        yield page
    assert not problems


def check_report(results):
    """Its links lead somewhere, it prints whole, and it fits a phone. Returns its first screen."""
    assert str(results.parents[1]) not in (results / "report.html").read_text()
    with opened(results / "report.html") as page:
        anchors = page.eval_on_selector_all("a[href^='#']", "all => all.map(a => a.hash.slice(1))")
        places = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
        assert len(anchors) > 3
        assert set(anchors) <= set(places)
        assert len(places) == len(set(places))
        for link in page.locator("figure").first.locator("a[download]").all():
            with page.expect_download() as download:
                link.click()
            saved = results / "figures" / download.value.suggested_filename
            assert Path(download.value.path()).read_bytes() == saved.read_bytes()
        page.evaluate("scrollTo(0, 0)")
        first = page.eval_on_selector_all(
            "p, li, tr",
            "all => all.filter(e => e.getBoundingClientRect().bottom < 720).map(e => e.innerText)",
        )
        page.set_viewport_size({"width": 390, "height": 844})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        # A4 less its margins is 680 by 1009 pixels.
        page.set_viewport_size({"width": 680, "height": 1009})
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") <= 680
        least = page.evaluate("document.documentElement.scrollHeight") / 1009
        pages = len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))
        assert 1 < least <= pages <= 1.6 * least + 1
    return "\n".join(first)


def onebit(*arguments, cwd, check=True):
    return run([Path(sys.executable).with_name("onebit"), *arguments], cwd, check)


class Project:
    """A working folder with one config file, my.yaml."""

    def __init__(self, folder, config, checkout=ROOT, snakefile="Snakefile"):
        self.folder, self.checkout = folder, checkout
        self.snakefile, self.config = checkout / snakefile, "my.yaml"
        self.results = folder / "results" / "my"
        folder.mkdir(parents=True, exist_ok=True)
        self.configure(config)

    def configure(self, config):
        (self.folder / self.config).write_text(yaml.safe_dump(config, sort_keys=False))

    def command(self, *arguments, cores=2):
        return [
            *(sys.executable, "-P", "-m", "snakemake", *arguments),
            *(("--cores", str(cores)) if cores else ()),
            # Snakemake outlives its last job by one span, and the profile's is longer.
            *("--max-jobs-per-timespan", "100/1s"),
            *("--snakefile", self.snakefile, "--configfile", self.config),
        ]

    def snakemake(self, *arguments, cores=2, check=True, **environment):
        return run(self.command(*arguments, cores=cores), self.folder, check, **environment)

    def pending(self, *targets):
        """How many jobs of each rule a run would start."""
        output = self.snakemake(*targets, "--dry-run").stdout
        rules = Counter(re.findall(r"^ *(?:local)?rule (\w+):", output, re.MULTILINE))
        return {rule: n for rule, n in rules.items() if rule not in ("default", *targets)}

    def table(self, name):
        return pd.read_csv(self.results / "tables" / f"{name}.csv")

    def tables(self):
        return {path.name: path.read_text() for path in (self.results / "tables").glob("*.csv")}

    def cached(self, stem="[!.]*"):
        """The date of each cached file with this stem, such as weights or curve."""
        files = (self.folder / "results" / "cache").rglob(f"{stem}.h5")
        return {path: path.stat().st_mtime_ns for path in files}
