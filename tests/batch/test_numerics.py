import numpy as np
from numba import njit
from scipy import special

from topicwire.operators.batch.numerics import digamma, exp_digamma
from topicwire.operators.kernels.lanes import load, store


@njit
def both(values, exact, in_lanes):
    for row in range(len(values)):
        exact[row] = digamma(np.float64(values[row, 0]))
        store(in_lanes, row, 0, exp_digamma(load(values, row, 0), 2.0))


def test_digamma_and_its_exponential():
    values = np.repeat(np.logspace(-7, 7, 400, dtype=np.float32)[:, None], 16, axis=1)
    exact, in_lanes, truth = np.empty(len(values)), np.empty_like(values), special.digamma(values[:, 0].astype(float))
    both(values, exact, in_lanes)
    np.testing.assert_allclose(exact, truth, rtol=1e-9, atol=1e-10)
    np.testing.assert_allclose(in_lanes[:, 0], np.exp(truth + 2), rtol=3e-5, atol=1e-7)
    assert in_lanes.min() > np.sqrt(np.finfo(np.float32).tiny)
