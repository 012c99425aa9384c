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
        mem_mb=1000,
    params:
        key=settings,
        folder=untracked(plan.study.mnist_folder or DOWNLOADS),
        mirrors=untracked([] if plan.study.mnist_folder else plan.study.mnist_mirrors),
    script:
        "../scripts/download.py"


rule mixture:
    """Draw a block of trials of a Gaussian mixture."""
    output:
        dataset="results/cache/{data}/dataset.h5",
    log:
        "results/cache/{data}/dataset.log",
    wildcard_constraints:
        data="gmm-[^/]+",
    group:
        batch("data")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        block=settings,
    script:
        "../scripts/mixture.py"


rule mnist:
    """Corrupt a block of trials of MNIST, from the committed subset if that has the images."""
    input:
        originals=gather("download"),
    output:
        dataset="results/cache/{data}/dataset.h5",
    log:
        "results/cache/{data}/dataset.log",
    wildcard_constraints:
        data="mnist-[^/]+",
    group:
        batch("data")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        block=settings,
        subset=untracked(MNIST_SUBSET),
    script:
        "../scripts/mnist.py"


rule own_data:
    """Read a user's files, and split, sample and scale a block of trials."""
    output:
        dataset="results/cache/{data}/dataset.h5",
    log:
        "results/cache/{data}/dataset.log",
    wildcard_constraints:
        data="(table|npz|idx)-[^/]+",
    group:
        batch("data")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        block=settings,
        files=data_files,
    script:
        "../scripts/own_data.py"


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
        mem_mb=1000,
    params:
        key=settings,
    script:
        "../scripts/subset.py"
