# Every other rule inherits from this one. Its one wildcard, named after the rule, names the job.
rule dataset:
    input:
        plan.inputs,
    output:
        CACHE / "dataset/{dataset}.h5",
    log:
        CACHE / "dataset/{dataset}.log",
    conda:
        str(ENVIRONMENT)
    threads: plan.threads
    resources:
        mem_mb=plan.mem_mb,
        runtime=plan.runtime,
    params:
        python=plan.python,
        job=plan.description,
    shell:
        "{params.python} -P -m onebit.stages <(echo {params.job:q}) > {log:q}"


# MNIST's original files, for digits or sizes beyond the committed subset.
use rule dataset as download with:
    output:
        CACHE / "download/{download}.npz",
    log:
        CACHE / "download/{download}.log",


# The cut that data/mnist_subset.npz holds.
use rule dataset as subset with:
    output:
        CACHE / "subset/{subset}.npz",
    log:
        CACHE / "subset/{subset}.log",


# Compute nodes may have no internet.
localrules:
    download,
    subset,
