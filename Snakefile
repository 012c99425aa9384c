include: "workflow/Snakefile"


# Snakemake takes its default target from the top Snakefile only.
rule default:
    default_target: True
    input:
        rules.all.input,
