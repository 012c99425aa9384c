use rule dataset as manifest with:
    output:
        STUDY / "tables/{manifest}.csv",
    log:
        STUDY / "logs/manifest/{manifest}.log",
    wildcard_constraints:
        manifest="files",
    priority: 1


use rule dataset as table with:
    output:
        report(STUDY / "tables/{table}.csv", category="Tables"),
    log:
        STUDY / "logs/table/{table}.log",
    wildcard_constraints:
        table="(?!files|claims)[a-z]+",


use rule dataset as figure with:
    output:
        STUDY / "figures/{figure}.png",
        report(STUDY / "figures/{figure}.pdf", category="Figures as PDF"),
    log:
        STUDY / "logs/figure/{figure}.log",


use rule dataset as claims with:
    output:
        report(STUDY / "tables/{claims}.csv", category="Tables"),
        STUDY / "{claims}.html",
    log:
        STUDY / "logs/claims/{claims}.log",
    wildcard_constraints:
        claims="claims",


use rule dataset as export with:
    output:
        STUDY / "models/{export}.npz",
    log:
        STUDY / "logs/export/{export}.log",


use rule dataset as report with:
    output:
        STUDY / "{report}.html",
    log:
        STUDY / "logs/report/{report}.log",
    wildcard_constraints:
        report="report",


# The report job writes this page, and then calls `snakemake --report`.
opening_page = os.getenv("ONEBIT_OPENING_PAGE")
if opening_page:

    report: opening_page


# Each takes seconds, less than the wait in a cluster's queue.
localrules:
    manifest,
    table,
    figure,
    claims,
    export,
    report,
