rule evaluate:
    """Compress and score a block's weights. Sparsifying keeps the share that theory predicts."""
    input:
        dataset="results/cache/{data}/dataset.h5",
        weights="results/cache/{data}/{solver}/{solve}/weights.h5",
        prediction=gather("theory"),
    output:
        evaluation="results/cache/{data}/{solver}/{solve}/{evaluate}/evaluation.h5",
    log:
        "results/cache/{data}/{solver}/{solve}/{evaluate}/evaluate.log",
    group:
        batch("solve")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        score=settings,
    script:
        "../scripts/evaluate.py"


rule curve:
    """Average one penalty's trials, join its predictions, and compare the path with CVXPY."""
    input:
        evaluations=gather("evaluate"),
        predictions=gather("theory", "moment_theory", "data_theory"),
    output:
        curve="results/cache/curve/{curve}/curve.h5",
    log:
        "results/cache/curve/{curve}/curve.log",
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=600,
    params:
        checks=settings,
    script:
        "../scripts/curve.py"
