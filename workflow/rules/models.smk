rule fit:
    """Train the dense, sparse, one-bit and compact models of a user's data, and test them."""
    input:
        dataset="results/cache/{data}/dataset.h5",
    output:
        models="results/cache/{data}/fit/{fit}/models.h5",
    log:
        "results/cache/{data}/fit/{fit}/fit.log",
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        fit=settings,
    script:
        "../scripts/fit.py"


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
        mem_mb=1000,
    params:
        name=settings,
    script:
        "../scripts/export.py"
