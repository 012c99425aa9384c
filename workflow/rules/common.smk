# A wildcard holds a key: a label, and a hash of the job's settings, code and sources. A changed
# job is therefore a missing file. These helpers look up the key that a job's wildcards name.

import gc
import math
import re

from onebit.pipeline.job import RARE_COLLECTIONS

gc.set_threshold(RARE_COLLECTIONS)

from onebit.paper.experiments import FIGURES
from onebit.pipeline import resources as costs
from onebit.pipeline.keys import planned
from onebit.pipeline.locations import (
    DOWNLOADS,
    MNIST_SUBSET,
    PUBLISHED_POINTS,
    TEMPLATES,
)
from onebit.pipeline.run import Run, plan_or_exit
from onebit.pipeline.workers import Workers

# Each `script:` directive calls this name. Scripts that are not ours run as they always do.
if workflow.is_main_process:
    script = Workers(script)

plan = plan_or_exit(config, workflow.configfiles)
STUDY = plan.folder.as_posix()


def start_run():
    """Once the rules are known, their patterns say where each key's files are."""
    used = {key.rule: getattr(rules, key.rule) for key in plan.keys.values()}
    patterns = {
        name: [*map(str, rule.log + rule.output)] for name, rule in used.items()
    }
    return Run(plan, patterns, config, workflow)


# Snakemake does not track a param whose function takes `output`. The key has done that already.
def settings(wildcards, output):
    """The job's typed settings, from onebit.pipeline.settings."""
    return planned(plan.key(wildcards))


def data_files(wildcards, output):
    """Data files count by their content alone, so they are a param and not an input."""
    return plan.key(wildcards).reads


def untracked(value):
    return lambda wildcards, output: value


def gather(*sources):
    """The outputs of these rules that the job combines, in the order of its settings."""
    return lambda wildcards: [
        path
        for key in plan.key(wildcards).gathers
        if key.rule in sources
        for path in onebit_run.files.outputs(key)
    ]


def if_stale(wildcards):
    """A file with a fixed name gets an input that is newer than it when its key has changed."""
    clock, is_current = onebit_run.clock(plan.key(wildcards))
    return ancient(clock) if is_current else clock


def names(rule):
    """Match only this study's own files, so that a user's rule may write beside them."""
    own = (key.wildcards[rule] for key in plan.keys.values() if key.rule == rule)
    return "|".join(map(re.escape, own)) or "(?!)"


def target(name):
    return lambda wildcards: onebit_run.target(name)


def cores(wildcards):
    return costs.cost(plan.key(wildcards)).threads


def memory(wildcards, attempt):
    return math.ceil(costs.cost(plan.key(wildcards)).mem_mb) * 2 ** (attempt - 1)


def minutes(wildcards, attempt):
    return costs.runtime(plan.key(wildcards)) * 2 ** (attempt - 1)


def batch(group):
    """On a cluster, short jobs share a submission. Their times add up, so long ones go alone."""
    if workflow.nodes is None:
        return None
    overrides = workflow.resource_settings.overwrite_resources
    timed = {rule for rule, given in overrides.items() if "runtime" in given}
    return lambda job: group if costs.is_short(plan.key(job), timed) else None
