"""Which theories predict a penalty's curve. Planning asks too, so it loads none of them."""

from onebit.datasets.mixture import Mixture
from onebit.solvers.penalties import PENALTIES

LIMITS = ("paper", "all_lambda")  # they draw nothing, and give no error of compressed weights
STANDARD = (*LIMITS, "finite_size")  # they cover only the paper's mixture and penalties
MOMENT = "moment"


def theories_for(mixture: Mixture | None, penalty: str, with_moments: bool) -> tuple[str, ...]:
    """Without a `mixture`, the data is known only by its rows.

    The moment theory is slow, so it runs only where it is asked for or no other applies.
    """
    declared = PENALTIES[penalty]
    is_standard = mixture is not None and mixture.is_standard and declared.has_theory
    theories: tuple[str, ...] = STANDARD if is_standard else ()
    is_the_only_one = mixture is not None and not is_standard
    if (with_moments or is_the_only_one) and declared.has_moment_theory:
        theories += (MOMENT,)
    return theories
