rule evaluate:
    """Compress and score a block's weights. Sparsifying keeps the share that theory predicts."""
    input:
        dataset="results/cache/{dataset}/dataset.h5",
        weights="results/cache/{dataset}/{solver}/{solve}/weights.h5",
        prediction=gather("theory"),
    output:
        evaluation="results/cache/{dataset}/{solver}/{solve}/{evaluate}/evaluation.h5",
    log:
        "results/cache/{dataset}/{solver}/{solve}/{evaluate}/evaluate.log",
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
        "{params.run} evaluate --dataset {input.dataset:q}"
        " --weights {input.weights:q} --prediction {input.prediction:q}"
        " --evaluation {output.evaluation:q} --log {log:q}"


rule curve:
    """Average one penalty's trials, join its predictions, and compare the path with CVXPY."""
    input:
        evaluations=gather("evaluate"),
        predictions=gather("theory"),
        labels=gather("recover"),
    output:
        curve="results/cache/curve/{curve}/curve.h5",
    log:
        "results/cache/curve/{curve}/curve.log",
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} curve --evaluations {input.evaluations:q} --labels {input.labels:q}"
        " --predictions {input.predictions:q} --curve {output.curve:q} --log {log:q}"
