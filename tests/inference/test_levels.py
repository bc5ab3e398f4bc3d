"""A quick form of benchmarks/levels.py. No fit is left out, and the band allows for fewer runs."""

import numpy as np
import pytest

import robustreg as rr

RUNS = 200
NOISE = 2 * np.sqrt(0.08 * 0.92 / RUNS)
METHODS = ["lad", "m", "t", "gm", "coakley_hettmansperger", "rls", "multivariate_rls", "tau", "mm"]


def dummies(*sizes):
    return np.repeat(np.eye(len(sizes)), sizes, axis=0)[:, 1:]


def gross(rng, n):
    return rng.normal(size=n) * np.where(rng.random(n) < 0.1, 10, 1)


def wide(rng):
    return rng.normal(size=(28, 6)), rng.normal(size=28)


def skewed(rng):
    return rng.lognormal(0, 1.5, (80, 3)), rng.normal(size=80)


def small_groups(rng):
    return dummies(*[6] * 6), rng.standard_t(3, 36)


def growing_spread(rng):
    X = rng.normal(size=(100, 2))
    return X, (0.5 + np.abs(X[:, 0])) * rng.normal(size=100)


def proportional_errors(rng):
    X = rng.lognormal(size=(100, 1))
    return X, (0.5 + X[:, 0]) * rng.normal(size=100)


def lone_row(rng):
    return dummies(79, 1), gross(rng, 80)


def distant_point(rng):
    return np.append(50.0, rng.normal(size=59)), rng.normal(size=60)


def fits(draw, method="mm", **options):
    rng = np.random.default_rng(0)
    return [rr.fit(*draw(rng), method, **options) for _ in range(RUNS)]


def rejected(pvalues):
    assert not np.isnan(pvalues).any()
    return np.mean(np.less(pvalues, 0.05))


def levels(sample, test="wald_test"):
    """Of the test of the first slope, and of all of them."""
    slopes = list(sample[0].params.index[1:])
    return [
        rejected([getattr(fit, test)(names).pvalue for fit in sample])
        for names in (slopes[:1], slopes)
    ]


@pytest.mark.parametrize(
    "draw", [skewed, small_groups, proportional_errors, lone_row, distant_point]
)
def test_mm_holds_its_level(draw):
    assert all(0 < level < 0.08 + NOISE for level in levels(fits(draw)))


@pytest.mark.parametrize("draw", [wide, growing_spread])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_holds_its_level(method, draw):
    assert all(0 < level < 0.08 + NOISE for level in levels(fits(draw, method)))


def test_the_asymptotic_sandwich_does_not():
    assert levels(fits(wide, setting="lmrob"))[1] > 0.25


@pytest.mark.parametrize("method", ["m", "mm"])
def test_the_deviance_test_holds_its_level(method):
    assert all(0 < level < 0.08 + NOISE for level in levels(fits(wide, method), "deviance_test"))


@pytest.mark.parametrize(
    ("name", "columns"),
    [("grunfeld", ["value", "capital"]), ("edwards", ["lot", "basement", "area", "built"])],
)
def test_mm_holds_its_level_where_a_few_far_rows_are_the_noisiest(name, columns):
    X = rr.datasets.load(name).dropna()[columns].to_numpy(float)
    sample = fits(lambda rng: (X, (0.5 + X[:, 0] / X[:, 0].mean()) * rng.normal(size=len(X))))
    last = rejected([fit.pvalues.iloc[-1] for fit in sample])
    assert all(0 < level < 0.08 + NOISE for level in [*levels(sample), last])


def test_two_rows_for_each_person():
    def people(rng):
        return np.c_[rng.normal(size=40), dummies(*[2] * 20)], rng.normal(size=40)

    sample = fits(people)
    assert rejected([fit.pvalues["x1"] for fit in sample]) < 0.08 + NOISE
    assert np.mean([fit.scale for fit in sample]) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("method", ["ols", "m", "mm"])
def test_hc_with_a_small_noisy_group(method):
    x = dummies(90, 10)
    sample = fits(lambda rng: (x, (1 + 2 * x[:, 0]) * rng.normal(size=100)), method, cov_type="hc")
    assert levels(sample)[0] < 0.08 + NOISE


def test_lad_on_ratings_sees_no_effect_where_there_is_none_and_one_where_there_is():
    x = np.arange(300) % 2

    def level(effect):
        def ratings(rng):
            return x, np.clip(np.round(2.5 + effect * x + rng.normal(size=300)), 1, 5)

        return rejected([fit.pvalues["x1"] for fit in fits(ratings, "lad")])

    assert level(0.0) < 0.08
    assert level(2.0) > 0.5


def test_lad_under_a_v_shaped_spread():
    def draw(rng):
        x = rng.uniform(-1, 1, 300)
        return x, np.abs(x) * rng.normal(size=300)

    assert 0 < levels(fits(draw, "lad"))[0] < 0.08 + NOISE


@pytest.mark.parametrize(("n", "k", "most"), [(20, 4, 1.25), (500, 2, 1.08)])
def test_intervals_are_little_wider_than_those_of_least_squares(n, k, most):
    def width(method):
        sample = fits(lambda rng: (rng.normal(size=(n, k)), rng.normal(size=n)), method)
        return np.mean([np.ptp(fit.conf_int().to_numpy()[1:], axis=1) for fit in sample])

    assert width("mm") < most * width("ols")


@pytest.mark.parametrize("errors", ["standard_normal", "laplace"])
def test_the_bias_test_leaves_unbiased_least_squares_alone(errors):
    sample = fits(lambda rng: (rng.normal(size=(300, 2)), getattr(rng, errors)(size=300)))
    assert rejected([fit.bias_test()["pvalue"]["LS"] for fit in sample]) < 0.08
