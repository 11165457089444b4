import numpy as np
import osqp
import pytest
from numpy.testing import assert_allclose
from scipy import optimize
from threadpoolctl import threadpool_limits

from fasthough import Detector
from fasthough.search.explain import word_weights
from fasthough.training.linear_svm import balanced_costs
from fasthough.training.votes.max_margin import SolverError, max_margin_weights
from fasthough.training.votes.naive_bayes import naive_bayes_weights
from tests.naive.shapes import average_precision, shape_scenes

# Maji and Malik's Figure 3, squares against parallel lines: tip, v-edge, h-edge and corner.
FREQUENCIES = np.array([[0, 1 / 4, 1 / 4, 1 / 8], [1 / 3, 1 / 3, 0, 0]])
TOY = np.array([[0, 1 / 5, 1 / 5, 1], [1, 1 / 5, 0, 0]]), np.array([True, False]), np.full(2, 1e3)


def test_figure_3_naive_bayes():
    assert_allclose(naive_bayes_weights(*FREQUENCIES), [0, 6 / 7, 2, 2])


def test_figure_3_max_margin():
    weights, bias = max_margin_weights(*TOY)
    assert_allclose(weights / weights.max(), [0, 0, 1 / 5, 1], atol=2e-3)
    assert_allclose(TOY[0] @ weights + bias, [1, -1], atol=2e-3)


def test_a_word_never_seen_has_no_naive_bayes_weight():
    assert naive_bayes_weights(np.zeros(1), np.zeros(1)).tolist() == [0]


def least_objective(activations, signs, costs):
    """By SLSQP on the dual, in which w is the positive part of the weighted sum of examples."""
    rows = signs[:, None] * activations

    def negated_dual(alphas):
        weights = np.maximum(alphas @ rows, 0)
        return weights @ weights / 2 - alphas.sum(), rows @ weights - 1

    solved = optimize.minimize(
        negated_dual,
        np.zeros(len(signs)),
        jac=True,
        method="SLSQP",
        bounds=optimize.Bounds(0, costs),
        constraints=optimize.LinearConstraint(signs, 0, 0),
        options={"maxiter": 1000, "ftol": 1e-9},
    )
    assert solved.success
    return -solved.fun


@pytest.mark.parametrize("c", [0.05, 1, 20])
@pytest.mark.parametrize("lead", [1.5, 0.15], ids=["separable", "noisy"])
def test_the_objective_agrees_with_an_independent_solver(rng, lead, c):
    positive = np.arange(160) < 50
    signs, costs = np.where(positive, 1.0, -1.0), np.where(positive, 2.0 * c, c)
    activations = rng.random((160, 12)) + np.outer(positive, np.linspace(-lead, lead, 12))
    with threadpool_limits(1):
        weights, bias = max_margin_weights(activations, positive, costs)
        expected = least_objective(activations, signs, costs)
    slack = np.maximum(1 - signs * (activations @ weights + bias), 0)
    assert weights @ weights / 2 + costs @ slack == pytest.approx(expected, rel=0.01)
    assert weights.min() >= 0
    assert weights[0] < 1e-3  # an unconstrained SVM would make it negative


@pytest.mark.parametrize("negatives", [100, 1000, 5000])
def test_the_weights_do_not_collapse_however_many_hard_negatives_there_are(rng, negatives):
    positive, leads = np.arange(100 + negatives) < 100, np.repeat([0.15, 0], [4, 8])
    activations = rng.random((len(positive), 12)) + np.outer(positive, leads)
    activations /= np.linalg.norm(activations[positive], axis=1).mean()
    costs = balanced_costs(positive, 300.0)
    with threadpool_limits(1):
        weights, bias = max_margin_weights(activations, positive, costs)
    assert weights[:4].min() > 1 and weights[:4].mean() > 3 * weights[4:].mean()
    assert np.mean(activations[positive] @ weights + bias > 0) > 0.6


def test_many_unlabelled_objects_do_not_collapse_the_votes():
    images, truth = shape_scenes(40, seed=0, each=24, size=(640, 480), clutter=0)
    detector = Detector(verify=False).fit(images, [xyxy[:1] for xyxy in truth])
    weights = word_weights(detector.model_.classes[0].votes)
    assert weights.max() > 0.05 and weights.std() > 0.2 * weights.mean()  # and not uniform either
    assert average_precision(detector, images[:6], truth[:6]) > 0.9


def test_a_failed_solve_is_an_error(monkeypatch):
    setup = osqp.OSQP.setup
    monkeypatch.setattr(osqp.OSQP, "setup", lambda self, **kw: setup(self, **kw | {"max_iter": 1}))
    with pytest.raises(SolverError, match="maximum iterations"):
        max_margin_weights(*TOY)


def test_ctrl_c_inside_osqp_stops_training_and_leaves_python_its_handler(python):
    python("""
        import os, signal, threading, time

        import numpy as np
        import osqp
        import pytest

        from fasthough.training.votes.max_margin import max_margin_weights

        def endless_solve(solver, solve=osqp.OSQP.solve, **options):
            solver.update_settings(check_termination=0, max_iter=2**30)
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            return solve(solver, **options)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        osqp.OSQP.solve = endless_solve
        with pytest.raises(KeyboardInterrupt):
            max_margin_weights(np.eye(2), np.array([True, False]), np.ones(2))
        with pytest.raises(KeyboardInterrupt):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(10)
    """)
