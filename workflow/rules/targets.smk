rule all:
    default_target: True
    input:
        plan.target("all"),


for target in ["contents", "figures", "tables", "models", "advice", *FIGURES]:

    rule:
        name:
            target
        input:
            lambda wildcards, target=target: plan.target(target),


rule mnist_subset:
    input:
        plan.subset.outputs,
