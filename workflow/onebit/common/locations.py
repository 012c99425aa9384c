"""Where the workflow's own files are: inside an installed package, or around a checkout's."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (PACKAGE / "bundle").is_dir()
ROOT = PACKAGE / "bundle" if INSTALLED else PACKAGE.parents[1]

SNAKEFILE = ROOT / "Snakefile"
PAPER_CONFIG = ROOT / "config" / "config.yaml"
MNIST_SUBSET = ROOT / "data" / "mnist_subset.npz"
MNIST_MOMENTS = ROOT / "data" / "mnist_moments.npz"
PUBLISHED_POINTS = ROOT / "data" / "published.csv"
ENVIRONMENT = ROOT / "envs" / "onebit.yaml"
RULES = ROOT / "workflow" / "rules"
TEMPLATES = [
    ROOT / "workflow" / "report" / name
    for name in (
        "report.html",
        "claims.html",
        "paper.html",
        "verdicts.html",
        "models.html",
        "captions.toml",
        "style.css",
    )
]

# Relative to the folder that the workflow runs in.
RESULTS = Path("results")
CACHE = RESULTS / "cache"
DOWNLOADS = Path("resources") / "mnist"
STATE = Path(".snakemake") / "onebit"
