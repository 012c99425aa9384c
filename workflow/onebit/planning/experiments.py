"""The cached jobs of one experiment, from its datasets to one summary for each penalty."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from onebit.config.data import Mixture, OwnData
from onebit.config.study import Experiment, Range, Study
from onebit.datasets.mixture import corrupted_share
from onebit.errors import InputError
from onebit.grids import AUTO_POINTS, mixture_grid
from onebit.planning.datasets import Recipe, recipe
from onebit.planning.jobs import Job
from onebit.solvers.penalties import PENALTIES

BLOCK = 10
CHECK_POSITIONS = (0.35, 0.7)
CHECK_LIMIT = 1e7  # n·d·k


@dataclass(frozen=True)
class Piece:
    """The λ that one job solves: a whole grid on a path, a single one through CVXPY."""

    solver: str
    label: str
    count: int
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ExperimentJobs:
    experiment: Experiment
    study: Study

    @property
    def name(self) -> str:
        return self.experiment.name

    @cached_property
    def recipe(self) -> Recipe:
        return recipe(self.experiment.data, self.study)

    @cached_property
    def trials(self) -> int:
        if not self.experiment.simulate:
            return 0
        wanted = self.experiment.trials or self.study.trials or self.recipe.usual_trials
        return wanted if self.recipe.is_random else 1

    @cached_property
    def datasets(self) -> list[Job]:
        blocks = (range(self.trials)[t : t + BLOCK] for t in range(0, self.trials, BLOCK))
        return [self.recipe.block(self.study.seed, block) for block in blocks]

    @cached_property
    def mixture(self) -> dict[str, Any] | None:
        """What the theory is given: c is the share really corrupted."""
        data = self.experiment.data
        if not isinstance(data, Mixture):
            return None
        return data.model_dump(exclude={"kind"}) | {"c": corrupted_share(data.n, data.k, data.c)}

    @cached_property
    def curves(self) -> dict[str, Job]:
        return {penalty: self._curve(penalty) for penalty in self.experiment.lambdas}

    def check_memory(self, limit_gb: float) -> None:
        """Refuse, before any work, a mixture whose solves cannot fit."""
        if not (self.mixture and self.trials):
            return
        size = self.recipe.size
        needs = size.cvxpy(1) if self.study.solver == "cvxpy" else size.path(AUTO_POINTS, 1)
        if (gb := needs.mem_mb / 1000) > limit_gb:
            raise InputError(
                f"Experiment {self.name!r} (d = {size.d:,}, n = {size.n:,}, k = {size.k:,}) needs "
                f"about {gb:,.1f} GB of memory a job; the limit is {limit_gb:,.1f} GB. Make it "
                "smaller, set simulate: false, or set max_memory_gb to what a cluster node has."
            )

    def _pieces(self, penalty: str) -> list[Piece]:
        grid = self.experiment.lambdas[penalty]
        solver = self.study.solver if PENALTIES[penalty].has_path else "cvxpy"
        if grid == "auto" and not self.mixture:
            # The values come from the data, but how many there are is known already.
            arguments = {"dataset": self.datasets[0], "penalty": penalty}
            label = f"{self.recipe.label}-{penalty}"
            job = Job("grid", "grid", label, arguments, self.recipe.size.dataset(1))
            if solver == "path":
                return [Piece(solver, penalty, AUTO_POINTS, {"grid": job})]
            indices = range(AUTO_POINTS)
            return [Piece(solver, f"{penalty}-i{i}", 1, {"grid": job, "index": i}) for i in indices]
        if isinstance(grid, str):
            grid = mixture_grid(PENALTIES[penalty], **self.mixture or {})
        values = grid.values() if isinstance(grid, Range) else grid
        if solver == "path":
            return [Piece(solver, penalty, len(values), {"lambdas": values})]
        return [Piece(solver, f"{penalty}-{lam:g}", 1, {"lambdas": [lam]}) for lam in values]

    def _solve(self, dataset: Job, penalty: str, piece: Piece, part: str = "trials") -> Job:
        size, trials = self.recipe.size, len(dataset.arguments["trials"])
        needs = size.path(piece.count, trials) if piece.solver == "path" else size.cvxpy(trials)
        arguments = {"dataset": dataset, "part": part, "penalty": penalty, "solver": piece.solver}
        label = f"{dataset.label}-{piece.label}{'-folds' * (part == 'folds')}"
        return Job(piece.solver, "solve", label, arguments | piece.arguments, needs)

    def _theory(self, penalty: str, piece: Piece) -> list[Job]:
        """The limit theories first, since evaluation waits for the paper's predicted sparsity."""
        if not (self.mixture and PENALTIES[penalty].has_theory):
            return []
        arguments = self.mixture | {"penalty": penalty} | piece.arguments
        needs = self.recipe.size.theory(piece.count)
        return [
            Job(
                "theory",
                "theory",
                f"{self.recipe.label}-{piece.label}-{theories[0]}",
                arguments | {"theories": theories},
                needs,
            )
            for theories in (["paper", "all_lambda"], ["finite_size"])
        ]

    def _evaluate(self, solves: list[Job], piece: Piece, theory: list[Job]) -> Job:
        dataset, penalty = solves[0].arguments["dataset"], solves[0].arguments["penalty"]
        sparsity = theory[0] if theory and PENALTIES[penalty].compression == "sparse" else None
        arguments = {"dataset": dataset, "weights": solves, "theory": sparsity}
        needs = self.recipe.size.evaluate(piece.count, len(dataset.arguments["trials"]))
        return Job("evaluate", "evaluate", solves[0].label, arguments, needs)

    def _checks(self, penalty: str, piece: Piece) -> list[Job]:
        wanted, size = self.experiment.cross_check, self.recipe.size
        if wanted is None:
            own = isinstance(self.experiment.data, OwnData)
            wanted = not own and size.cells * size.k <= CHECK_LIMIT
        if not (wanted and self.trials and piece.solver == "path"):
            return []
        return [
            self._solve(
                self.datasets[0],
                penalty,
                Piece("cvxpy", f"{penalty}-check", 1, piece.arguments | {"check": position}),
            )
            for position in CHECK_POSITIONS[: piece.count]
        ]

    def _curve(self, penalty: str) -> Job:
        theories, evaluations, check = [], [], None
        for piece in self._pieces(penalty):
            theory = self._theory(penalty, piece)
            theories += theory
            for dataset in self.datasets:
                solve = self._solve(dataset, penalty, piece)
                evaluations.append(self._evaluate([solve], piece, theory))
            if checks := self._checks(penalty, piece):
                check = self._evaluate(checks, piece, theory)
        arguments = {"evaluations": evaluations, "check": check, "theories": theories}
        return Job("curve", "curve", f"{self.recipe.label}-{penalty}", arguments)

    def _advisory(self, stage: str, arguments: dict[str, Any]) -> Job:
        arguments = arguments | {"target_error": self.experiment.target_error}
        label = f"{self.recipe.label}-{stage}"
        return Job("theory", stage, label, arguments, self.recipe.size.theory(200))

    @cached_property
    def advice(self) -> Job | None:
        penalties = [name for name, penalty in PENALTIES.items() if penalty.has_theory]
        mixture = self.mixture
        return self._advisory("advice", mixture | {"penalties": penalties}) if mixture else None

    @cached_property
    def maps(self) -> Job | None:
        if not (self.mixture and self.experiment.maps):
            return None
        return self._advisory("maps", {k: v for k, v in self.mixture.items() if k != "c"})

    @cached_property
    def selection(self) -> Job | None:
        """For own data: choose the models to export, from the first trial and its folds."""
        if not isinstance(self.experiment.data, OwnData):
            return None
        dataset = self.datasets[0]
        weights = {
            part: {
                penalty: [self._solve(dataset, penalty, p, part) for p in self._pieces(penalty)]
                for penalty in self.experiment.lambdas
            }
            for part in ("trials", "folds")
        }
        arguments = {"dataset": dataset, "weights": weights, "nonzeros": self.experiment.nonzeros}
        needs = self.recipe.size.path(AUTO_POINTS, 20)
        return Job("select", "select", self.recipe.label, arguments, needs)
