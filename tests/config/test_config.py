import json

import pytest
import yaml

from onebit.common.locations import PUBLISHED_POINTS
from onebit.config import reference
from onebit.config.experiments import Study, points_of
from onebit.config.loading import load_study
from onebit.errors import InputError
from onebit.paper.experiments import recognise
from onebit.runner import memory
from support import BALANCED, MIXTURE, plan, study


def grid(text):
    return load_study(study({"l1": yaml.safe_load(text)})).experiments[0].lambdas["l1"]


def test_lambdas_are_numbers_in_order_each_once():
    assert grid("[1e-3, 1e4, 50, 5e1, 50.0000001]") == [0.001, 50, 50.0000001, 10000]
    assert grid("{from: 10, to: 1e3, points: 3}").values() == [10, 100, 1000]


@pytest.mark.parametrize("bad", ["[fifty]", "[0]", "[-1]", "[.nan]", "[.inf]", "[true]", "[]", "5"])
def test_bad_lambdas_name_the_key(bad):
    with pytest.raises(InputError, match=r"experiments\[0\]\.lambdas\.l1"):
        grid(bad)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (study() | {"trails": 3}, "unknown key 'trails'.*trials"),
        (study() | {"solver": "osqp"}, "solver.*'path' or 'cvxpy'"),
        (study() | {"study": "cache"}, "results/cache is taken"),
        (study(data=MIXTURE | {"sigm": 1}), "unknown key 'sigm'.*sigma"),
        (study(data=MIXTURE | {"c": 0.67}), r"c must be .*\(k−1\)/k.*0.67"),
        (study(data=BALANCED | {"c": 0.66, "n": 9}), "rounds to"),
        (study(data=MIXTURE | {"r": -0.6}), "r must be .*-0.5 to 1; got -0.6"),
        (study(data=MIXTURE | {"n": 2}), "n must be .*k = 3; got 2"),
        (study(data={"d": 3}), "data: the key kind is missing; it must be one of 'gmm'"),
        (study(data=MIXTURE | {"sampling": "exact"}), "sampling.*'iid' or 'balanced'"),
        (study(data="gmm"), "data: must be a set of keys"),
        (study(data={"paper": "gmm_1"}), "paper is 'gmm_1', but must be one of gmm_750"),
        (study(trials=10_000, sweep={"d": list(range(1, 1001))}), "jobs; the limit is 100,000"),
        (
            study({"l1": {"from": 1, "to": 9, "points": 9999}}, sweep={"d": list(range(1, 201))}),
            "values of λ; the limit is 1,000,000",
        ),
        (study(data={"kind": "gauss"}), "'gmm', 'mnist'"),
        (study(data={"kind": "npz", "train": "absent.npz"}), "train: there is no file"),
        (study({"l3": "auto"}), "unknown penalty 'l3'"),
        (study(loss="l3"), "unknown loss 'l3'; choose squares"),
        (study(compressions=["zip"]), "unknown compression 'zip'; choose sparsified"),
        (study(data=MIXTURE | {"sigma": [1, 0, 1]}), r"data\.sigma\[1\]: .*0\.001"),
        (study(data=MIXTURE | {"d": True}), "data.d: must be a number"),
        (study(data={"kind": "npz", "train": "."}), "there is no file"),
        (study(name="a/b"), "name"),
        (study(name=".."), "name"),
        (study(name="$(touch x)"), "name"),
        (study(sweep={"c": [0.1, 0.1]}), "two have the name"),
        (study(sweep={"c": [0.1, 0.9]}), "sweep of 'a'.*0.9"),
        (study(sweep={"q": [1]}), "unknown key 'q'"),
        (study(sweep=[{"n": 30}, {"q": 1}]), "unknown key 'q'"),
        (study(sweep=[{"n": 30}, {"n": 30}]), "two have the name"),
        (study(sweep=[{"n": 30}, {"trials": 3}]), "each point of a sweep needs a key"),
        (study(sweep=[30, 60]), r"sweep\[0\]: Input should be a valid dictionary"),
        (study(sweep={"trials": [2, 3]}), "sweep cannot vary trials"),
        (study(sweep=[{"n": n, "trials": 10_000} for n in range(9, 99)]), "the limit is 100,000"),
        (study(nonzeros=5), "nonzeros needs"),
        ({"experiments": study()["experiments"] + study(name="A")["experiments"]}, "two have"),
        (study(data=MIXTURE | {"d": 10**7, "n": 10**6}), r"needs about [\d,.]+ GB.*the limit is"),
    ],
)
def test_bad_configs_say_what_is_allowed(config, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=f"(?s){message}"):
        memory.check(plan(config), memory.Limit(100, "the test"))


def test_nested_aliases_are_refused_before_they_are_expanded():
    nested = [0.1] * 10
    for _ in range(12):
        nested = [nested] * 10
    with pytest.raises(InputError, match="aliases"):
        load_study(study(sweep={"c": nested}))


def test_a_dataset_of_the_paper_takes_changes():
    (entry,) = load_study(study(data={"paper": "gmm_750", "c": 0.1})).experiments
    assert (entry.data.d, entry.data.r, entry.data.c) == (750, 0.8, 0.1)


def test_a_users_paper_yaml_may_not_take_the_papers_folder(tmp_path):
    (tmp_path / "paper.yaml").write_text(yaml.safe_dump(study()))
    with pytest.raises(InputError, match="study: NAME"):
        load_study(study(), [tmp_path / "paper.yaml"])
    assert load_study(study() | {"study": "x"}, [tmp_path / "paper.yaml"]).study == "x"


def test_command_line_values_arrive_as_text():
    loaded = load_study({"trials": "3", "seed": "1e3"})
    assert (loaded.trials, loaded.seed, loaded.study) == (3, 1000, "paper")


def test_a_sweep_is_one_experiment_for_each_combination():
    (entry,) = load_study(study(sweep={"c": [0, 0.25], "d": [10, 20]})).experiments
    assert [(m.name, m.data.c, m.data.d) for m in points_of(entry)] == [
        ("a_c0_d10", 0, 10),
        ("a_c0_d20", 0, 20),
        ("a_c0.25_d10", 0.25, 10),
        ("a_c0.25_d20", 0.25, 20),
    ]


def test_a_list_moves_keys_together_and_its_points_may_have_their_own_effort():
    points = [{"n": 30, "d": 45}, {"n": 60, "d": 90, "lambdas": {"l2": [7]}, "trials_factor": 0.25}]
    data = {"kind": "gmm", "k": 3}
    first, second = Study(load_study(study(data=data, trials=20, sweep=points))).experiments
    assert (first.name, first.data.d, first.trials) == ("a_n30_d45", 45, 20)
    assert (second.name, second.data.d, second.trials) == ("a_n60_d90", 90, 5)
    assert (first.lambdas, second.lambdas) == ({"l1": (1, 5)}, {"l2": (7,)})
    assert second.caption.swept == (("n", 60), ("d", 90))


@pytest.mark.parametrize(("given", "factor", "trials"), [(20, 2, 40), (2, 0.3, 2), (1, 0.3, 1)])
def test_a_factor_follows_the_studys_trials(given, factor, trials):
    (experiment,) = Study(load_study(study(trials=given, trials_factor=factor))).experiments
    assert experiment.trials == trials


def test_an_experiment_may_keep_its_own_solver():
    config = study(solver="path") | {"solver": "cvxpy"}
    solves = [job for job in plan(config).jobs.values() if job.stage == "solve"]
    assert {job.rule for job in solves if not job.settings.check} == {"path"}


def test_paths_start_beside_the_config_file_which_names_the_study(tmp_path):
    (tmp_path / "x.npz").touch()
    config = study(data={"kind": "npz", "train": "x.npz"})
    (tmp_path / "mon étude.yaml").write_text(yaml.safe_dump(config))
    loaded = load_study(config, [tmp_path / "mon étude.yaml"])
    assert (loaded.study, loaded.experiments[0].data.train) == ("mon étude", tmp_path / "x.npz")


def test_paths_follow_the_file_that_gave_them(tmp_path):
    (tmp_path / "x.npz").touch()
    config = study({"l1": [1e-30]}, {"kind": "npz", "train": "x.npz"})
    (tmp_path / "a.json").write_text(json.dumps(config, indent="\t"))
    (tmp_path / "b.yaml").write_text("seed: 1")
    loaded = load_study(config | {"seed": 1}, [tmp_path / "a.json", tmp_path / "b.yaml"])
    assert loaded.experiments[0].data.train == tmp_path / "x.npz"


def test_a_key_given_twice_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text("trials: 3\nseed: 1\ntrials: 4\n")
    with pytest.raises(InputError, match="line 3: the key 'trials' is given twice"):
        load_study({"trials": 4, "seed": 1}, [tmp_path / "a.yaml"])


def test_the_default_config_holds_every_published_lambda():
    experiments = {e.name: e for e in load_study({}).experiments}
    for line in PUBLISHED_POINTS.read_text().splitlines()[1:]:
        _, name, penalty, lam, *_ = line.split(",")
        assert recognise(experiments[name].data) == name
        assert float(lam) in experiments[name].lambdas[penalty]


def test_the_reference_and_schema_follow_the_model():
    for path, text in reference.generated().items():
        assert path.read_text() == text, "run python -m onebit.config.reference"
