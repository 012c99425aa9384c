rule table:
    """Stack the curves, the advice or the models of all experiments into one CSV file."""
    input:
        sources=gather("curve", "theory_batch", "advise", "fit"),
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
        mem_mb=1000,
    params:
        table=settings,
    script:
        "../scripts/table.py"


rule figure:
    """Draw curves, maps or models, as PNG and PDF, and list what is drawn."""
    input:
        sources=gather("curve", "theory_batch", "maps", "fit"),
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
        mem_mb=1000,
    params:
        figure=settings,
        published=untracked(PUBLISHED_POINTS),
        style=untracked(plan.study.style),
    script:
        "../scripts/figure.py"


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
        mem_mb=1000,
    params:
        captions=settings,
        published=untracked(PUBLISHED_POINTS),
        templates=untracked(TEMPLATES),
    script:
        "../scripts/claims.py"


rule report:
    """Put the verdicts, figures and tables on one page that works offline."""
    input:
        tables=gather("table", "claims"),
        figures=gather("figure"),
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
        mem_mb=2000,
    params:
        report=settings,
        templates=untracked(TEMPLATES),
        logs=lambda wildcards, output: onebit_run.files.logs(),
        cached=lambda wildcards, output: onebit_run.files.cached(),
    script:
        "../scripts/report.py"


rule files:
    """List the study's files, and set aside those that it no longer makes."""
    input:
        published=gather("table", "figure", "claims", "export", "report"),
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
        mem_mb=600,
    params:
        key=settings,
        rows=lambda wildcards, output: onebit_run.files.rows(),
    script:
        "../scripts/files.py"
