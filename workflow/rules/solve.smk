rule grid:
    """Find the `auto` λ grid of real data, from its first trial."""
    input:
        dataset="results/cache/{data}/dataset.h5",
    output:
        grid="results/cache/{data}/grid/{grid}/grid.h5",
    log:
        "results/cache/{data}/grid/{grid}/grid.log",
    group:
        batch("grid")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        penalty=settings,
    script:
        "../scripts/grid.py"


rule path:
    """Solve every λ of one penalty along its exact path, for a block of trials."""
    input:
        dataset="results/cache/{data}/dataset.h5",
        grid=gather("grid"),
    output:
        weights="results/cache/{data}/path/{solve}/weights.h5",
    log:
        "results/cache/{data}/path/{solve}/solve.log",
    group:
        batch("solve")
    conda:
        "../../envs/onebit.yaml"
    threads: cores
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        solve=settings,
    script:
        "../scripts/solve.py"


rule cvxpy:
    """Solve one λ of one penalty with CVXPY, for a block of trials or as a check of the path."""
    input:
        dataset="results/cache/{data}/dataset.h5",
        grid=gather("grid"),
    output:
        weights="results/cache/{data}/cvxpy/{solve}/weights.h5",
    log:
        "results/cache/{data}/cvxpy/{solve}/solve.log",
    group:
        batch("solve")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        solve=settings,
    script:
        "../scripts/solve.py"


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
        mem_mb=600,
    params:
        seed=settings,
    script:
        "../scripts/reductions.py"
