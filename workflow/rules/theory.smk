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


rule moment_theory:
    """Predict one penalty's curves on a general mixture."""
    output:
        prediction="results/cache/moment_theory/{moment_theory}/prediction.h5",
    log:
        "results/cache/moment_theory/{moment_theory}/prediction.log",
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
        "../scripts/moment_theory.py"


rule data_theory:
    """Predict one penalty's curves on real data, from its classes' means and covariances."""
    input:
        dataset="results/cache/{data}/dataset.h5",
        grid=gather("grid"),
        originals=gather("download"),
    output:
        prediction="results/cache/{data}/theory/{data_theory}/prediction.h5",
    log:
        "results/cache/{data}/theory/{data_theory}/prediction.log",
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        predict=settings,
        moments=data_files,
    script:
        "../scripts/data_theory.py"


rule theory_batch:
    """Predict the curves of several points of a large sweep that has no simulation."""
    output:
        curves="results/cache/theory_batch/{theory_batch}/curves.h5",
    log:
        "results/cache/theory_batch/{theory_batch}/curves.log",
    group:
        batch("theory")
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        batch=settings,
    script:
        "../scripts/theory_batch.py"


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
    priority: 1  # It is long and has no input, so it would otherwise start last.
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
