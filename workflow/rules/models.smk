rule fit:
    """Train the dense, sparse, one-bit and compact models of a user's data, and test them."""
    input:
        dataset="results/cache/{dataset}/dataset.h5",
    output:
        models="results/cache/{dataset}/fit/{fit}/models.h5",
    log:
        "results/cache/{dataset}/fit/{fit}/fit.log",
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        run=RUN,
    shell:
        "{params.run} fit --dataset {input.dataset:q} --models {output.models:q}"
        " --log {log:q}"


rule export:
    """Write one model as a plain archive."""
    input:
        models=gather("fit"),
        stale=if_stale,
    output:
        model=f"{STUDY}/models/{{export}}.npz",
    log:
        f"{STUDY}/logs/export/{{export}}.log",
    wildcard_constraints:
        export=names("export"),
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} export --models {input.models:q} --model {output.model:q}"
        " --log {log:q}"
