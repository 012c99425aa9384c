rule theory:
    """Predict one penalty's curves. Only real data, which is known by its moments, has inputs."""
    input:
        dataset=gather("dataset"),
        grid=gather("grid"),
        originals=gather("download"),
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
        run=RUN,
    shell:
        "{params.run} theory --dataset {input.dataset:q} --grid {input.grid:q}"
        " --originals {input.originals:q} --prediction {output.prediction:q}"
        " --log {log:q}"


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
        run=RUN,
    shell:
        "{params.run} theory_batch --curves {output.curves:q} --log {log:q}"


rule limits:
    """Find the least error that a mixture, or each mixture of a sweep, allows."""
    output:
        limits="results/cache/limits/{limits}/limits.h5",
    log:
        "results/cache/limits/{limits}/limits.log",
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} limits --limits {output.limits:q} --log {log:q}"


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
        run=RUN,
    shell:
        "{params.run} advise --advice {output.advice:q} --log {log:q}"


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
        run=RUN,
    shell:
        "{params.run} maps --maps {output.maps:q} --log {log:q}"
