rule grid:
    """Find an `auto` λ grid from the first trial."""
    input:
        dataset="results/cache/{dataset}/dataset.h5",
        labels=gather("recover"),
    output:
        grid="results/cache/{dataset}/grid/{grid}/grid.h5",
    log:
        "results/cache/{dataset}/grid/{grid}/grid.log",
    group:
        batch("grid")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        run=RUN,
    shell:
        "{params.run} grid --dataset {input.dataset:q} --labels {input.labels:q}"
        " --grid {output.grid:q} --log {log:q}"


rule path:
    """Solve every λ of one penalty along its path, for a block of trials."""
    input:
        dataset="results/cache/{dataset}/dataset.h5",
        labels=gather("recover"),
        grid=gather("grid"),
    output:
        weights="results/cache/{dataset}/path/{solve}/weights.h5",
    log:
        "results/cache/{dataset}/path/{solve}/solve.log",
    group:
        batch("solve")
    conda:
        "../../envs/onebit.yaml"
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        run=RUN,
    shell:
        "{params.run} solve --dataset {input.dataset:q} --labels {input.labels:q}"
        " --grid {input.grid:q} --weights {output.weights:q} --threads {threads} --log {log:q}"


rule cvxpy:
    """Solve one λ of one penalty with CVXPY, for a block of trials; or check a path at two."""
    input:
        dataset="results/cache/{dataset}/dataset.h5",
        labels=gather("recover"),
        grid=gather("grid"),
    output:
        weights="results/cache/{dataset}/cvxpy/{solve}/weights.h5",
    log:
        "results/cache/{dataset}/cvxpy/{solve}/solve.log",
    group:
        batch("solve")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        run=RUN,
    shell:
        "{params.run} solve --dataset {input.dataset:q} --labels {input.labels:q}"
        " --grid {input.grid:q} --weights {output.weights:q} --threads {threads} --log {log:q}"


rule reductions:
    """Solve the problems of Lemma 3.1 and Theorem 4.2, by which the proofs replace the real one."""
    output:
        reductions="results/cache/reductions/{reductions}/reductions.h5",
    log:
        "results/cache/reductions/{reductions}/reductions.log",
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} reductions --reductions {output.reductions:q} --log {log:q}"
