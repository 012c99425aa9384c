rule theory:
    """Predict one penalty's curves on a mixture, without drawing any data."""
    output:
        prediction="results/cache/theory/{theory}/prediction.h5",
    log:
        "results/cache/theory/{theory}/prediction.log",
    group:
        batch("theory")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        predict=settings,
    script:
        "../scripts/theory.py"


rule advise:
    """Find each penalty's best λ on a mixture, and the most sparsity that keeps a target error."""
    output:
        advice="results/cache/advise/{advise}/advice.h5",
    log:
        "results/cache/advise/{advise}/advice.log",
    group:
        batch("theory")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        advise=settings,
    script:
        "../scripts/advise.py"


rule maps:
    """Map the cost of one bit and the reachable sparsity, over corruption and d/n."""
    output:
        maps="results/cache/maps/{maps}/maps.h5",
    log:
        "results/cache/maps/{maps}/maps.log",
    group:
        batch("theory")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        advise=settings,
    script:
        "../scripts/maps.py"
