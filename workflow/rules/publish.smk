rule table:
    """Stack the curves, the advice or the models of all experiments into one CSV file."""
    input:
        sources=gather(),
        stale=if_stale,
    output:
        csv=report(f"{STUDY}/tables/{{table}}.csv", category="Tables"),
    log:
        f"{STUDY}/logs/table/{{table}}.log",
    wildcard_constraints:
        table=names("table"),
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} table --sources {input.sources:q} --csv {output.csv:q}"
        " --log {log:q}"


rule figure:
    """Draw curves, maps or models, as PNG and PDF, and list what is drawn."""
    input:
        sources=gather(),
        stale=if_stale,
    output:
        png=report(f"{STUDY}/figures/{{figure}}.png", category="Figures"),
        pdf=report(f"{STUDY}/figures/{{figure}}.pdf", category="Figures as PDF"),
        csv=f"{STUDY}/figures/{{figure}}.csv",
    log:
        f"{STUDY}/logs/figure/{{figure}}.log",
    wildcard_constraints:
        figure=names("figure"),
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} figure --sources {input.sources:q} --png {output.png:q}"
        " --pdf {output.pdf:q} --csv {output.csv:q} --log {log:q}"


rule claims:
    """Judge each of the paper's claims by the curves that have its parameters."""
    input:
        curves=gather("curve"),
        reductions=gather("reductions"),
        stale=if_stale,
    output:
        csv=report(f"{STUDY}/tables/{{claims}}.csv", category="Tables"),
        page=f"{STUDY}/{{claims}}.html",
    log:
        f"{STUDY}/logs/claims/{{claims}}.log",
    wildcard_constraints:
        claims=names("claims"),
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} claims --curves {input.curves:q}"
        " --reductions {input.reductions:q} --csv {output.csv:q}"
        " --page {output.page:q} --log {log:q}"


rule record:
    """Record the resolved config, the commit, the versions, and each table's checksum."""
    input:
        tables=gather("table", "claims"),
        others=gather("figure", "export"),
        stale=if_stale,
    output:
        config=f"{STUDY}/{{record}}/config.yaml",
        provenance=f"{STUDY}/{{record}}/provenance.json",
        checksums=f"{STUDY}/{{record}}/checksums.sha256",
    log:
        f"{STUDY}/logs/record/{{record}}.log",
    wildcard_constraints:
        record=names("record"),
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} record --tables {input.tables:q} --config {output.config:q}"
        " --provenance {output.provenance:q} --checksums {output.checksums:q}"
        " --log {log:q}"


rule report:
    """Put the verdicts, figures and tables on one page that works offline."""
    input:
        tables=gather("table", "claims"),
        figures=gather("figure"),
        models=gather("export"),
        record=gather("record"),
        stale=if_stale,
    output:
        page=f"{STUDY}/{{report}}.html",
    log:
        f"{STUDY}/logs/report/{{report}}.log",
    wildcard_constraints:
        report=names("report"),
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} report --tables {input.tables:q} --figures {input.figures:q}"
        " --record {input.record:q} --page {output.page:q} --log {log:q}"


rule files:
    """List the study's files, and set aside those that it no longer makes."""
    input:
        published=gather(),
        stale=if_stale,
    output:
        csv=f"{STUDY}/tables/{{files}}.csv",
    log:
        f"{STUDY}/logs/files/{{files}}.log",
    wildcard_constraints:
        files=names("files"),
    localrule: True
    conda:
        "../../envs/onebit.yaml"
    resources:
        mem_mb=memory,
    params:
        run=RUN,
    shell:
        "{params.run} files --csv {output.csv:q} --log {log:q}"
