# A target also asks for any cached file behind it that has been deleted.


rule contents:
    """Everything but the report."""
    input:
        target("contents"),


rule figures:
    """Every figure."""
    input:
        target("figures"),


rule tables:
    """Every table, and the verdicts."""
    input:
        target("tables"),


rule models:
    """The exported models, and their table."""
    input:
        target("models"),


rule advice:
    """What the theory alone recommends, and its maps."""
    input:
        target("advice"),


rule mnist_subset:
    """The committed subset of MNIST, cut again from the originals."""
    input:
        target("mnist_subset"),


for paper_figure in FIGURES:

    rule:
        """One of the paper's figures."""
        name:
            paper_figure
        input:
            target(paper_figure),
