"""A fit runs on one BLAS thread, and leaves the caller's setting as it was."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from onebit.classifier import CompactClassifier
from onebit.classifier.fitting import Fit
from onebit.errors import InputError
from support import blobs

X, Y = blobs(60, 4, 2)
PATIENCE = 120  # seconds, after which a test that hangs fails


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def callers_setting():
    """As if from the environment: inside a limit, threadpoolctl lets no other thread set one."""
    original = threadpool_limits(2, "blas")
    with threadpool_limits(2, "blas"):
        is_settable = threads() == {2}
    if not is_settable:
        pytest.skip("this BLAS has no threads that can be set")
    yield
    with original:
        pass


def before(monkeypatch, method, action):
    original = getattr(Fit, method)

    def observed(self, *arguments):
        action(self)
        return original(self, *arguments)

    monkeypatch.setattr(Fit, method, observed)


@pytest.mark.parametrize("method", ["choose", "check_labels"])
def test_the_estimator_and_the_command_use_one_thread(method, command, monkeypatch):
    seen = set()
    before(monkeypatch, method, lambda _: seen.update(threads()))
    np.savez("t.npz", X=X, y=Y)
    for fit in (lambda: CompactClassifier().fit(X, Y), lambda: command("fit t.npz -o m.npz")):
        seen.clear()
        fit()
        assert seen == {1}
        assert threads() == {2}


def test_a_callers_own_limit_is_restored():
    with threadpool_limits(3, "blas"):
        CompactClassifier().fit(X, Y)
        assert threads() == {3}


def test_a_refusal_restores_the_setting():
    with pytest.raises(InputError):
        CompactClassifier(max_bytes=1).fit(X, Y)
    assert threads() == {2}


def test_the_first_of_two_fits_may_end_first(monkeypatch):
    started = [Event(), Event()]
    may_go_on = [Event(), Event()]
    seen = []

    def pause(fit):
        started[fit.seed].set()
        assert may_go_on[fit.seed].wait(PATIENCE)
        seen.append(threads())

    before(monkeypatch, "choose", pause)
    with ThreadPoolExecutor(2) as pool:
        fits = []
        for seed in (0, 1):
            fits.append(pool.submit(CompactClassifier(random_state=seed).fit, X, Y))
            assert started[seed].wait(PATIENCE)
        for seed in (0, 1):
            may_go_on[seed].set()
            fits[seed].result()
    assert seen == [{1}, {1}]
    assert threads() == {2}
