"""Wrong labels: how they arise, and how the true ones are recovered."""

from onebit.labels.recovery import RecoveredLabels, recover_labels

__all__ = ["RecoveredLabels", "recover_labels"]
