rule download:
    """Fetch and verify MNIST's four original files. Compute nodes may have no internet."""
    output:
        originals="results/cache/download/{download}/originals.npz",
    log:
        "results/cache/download/{download}/download.log",
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} download --originals {output.originals:q} --log {log:q}"


rule mixture:
    """Draw a block of trials of a Gaussian mixture."""
    output:
        dataset="results/cache/{dataset}/dataset.h5",
    log:
        "results/cache/{dataset}/dataset.log",
    wildcard_constraints:
        dataset=kinds_of("mixture"),
    group:
        batch("data")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        run=RUN,
    shell:
        "{params.run} dataset --dataset {output.dataset:q} --log {log:q}"


rule mnist:
    """Corrupt a block of trials of MNIST, from the committed subset if that has the images."""
    input:
        originals=gather("download"),
    output:
        dataset="results/cache/{dataset}/dataset.h5",
    log:
        "results/cache/{dataset}/dataset.log",
    wildcard_constraints:
        dataset=kinds_of("mnist"),
    group:
        batch("data")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        run=RUN,
    shell:
        "{params.run} dataset --originals {input.originals:q}"
        " --dataset {output.dataset:q} --log {log:q}"


rule own_data:
    """Read a user's files, and split, sample and scale a block of trials."""
    output:
        dataset="results/cache/{dataset}/dataset.h5",
    log:
        "results/cache/{dataset}/dataset.log",
    wildcard_constraints:
        dataset=kinds_of("own_data"),
    group:
        batch("data")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        run=RUN,
    shell:
        "{params.run} dataset --dataset {output.dataset:q} --log {log:q}"


rule recover:
    """Find each training row's chance of being of each class, from the rows and their labels."""
    input:
        dataset="results/cache/{dataset}/dataset.h5",
    output:
        labels="results/cache/{dataset}/recover/{recover}/labels.h5",
    log:
        "results/cache/{dataset}/recover/{recover}/recover.log",
    group:
        batch("recover")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        run=RUN,
    shell:
        "{params.run} recover --dataset {input.dataset:q}"
        " --labels {output.labels:q} --log {log:q}"


rule subset:
    """Cut the images and the moments that data/ holds."""
    input:
        originals=gather("download"),
    output:
        subset="results/cache/subset/{subset}.npz",
        moments="results/cache/subset/{subset}-moments.npz",
    log:
        "results/cache/subset/{subset}.log",
    wildcard_constraints:
        subset=names("subset"),
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} subset --originals {input.originals:q}"
        " --subset {output.subset:q} --moments {output.moments:q} --log {log:q}"
