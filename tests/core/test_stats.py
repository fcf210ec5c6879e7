import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from bias_audit.core import stats

counts = st.integers(0, 40)


@given(counts, counts)
def test_wilson_interval_is_scipys(successes, failures):
    share = stats.proportion(successes, successes + failures)
    if successes + failures == 0:
        assert share is None
    else:
        expected = scipy.stats.binomtest(successes, successes + failures)
        assert share.interval == pytest.approx(expected.proportion_ci(method="wilson"))


@given(st.tuples(counts, counts), st.tuples(counts, counts))
def test_fisher_is_scipys(first, second):
    expected = scipy.stats.fisher_exact([first, second]).pvalue
    assert 10 ** stats.fisher([first, second]).log10_pvalue == pytest.approx(expected)


def test_small_two_by_three_table_gets_the_exact_test():
    # Of the 15 ways to draw two of six, the 3 that take a whole column are the rarest.
    test = stats.association([[2, 0, 0], [0, 2, 2]])
    assert (test.name, 10**test.log10_pvalue) == ("fisher", pytest.approx(3 / 15))


def test_large_table_gets_chi_square():
    table = [[79, 37, 39], [3199, 3292, 3196]]
    expected = scipy.stats.chi2_contingency(table).pvalue
    assert 10 ** stats.association(table).log10_pvalue == pytest.approx(expected)


def test_sparse_tall_table_is_simulated():
    # With one pair in each row, every table with these margins is equally extreme.
    assert stats.association([[1, 0]] * 3 + [[0, 1]] * 3).log10_pvalue == 0
    assert stats.association([[6, 0], [6, 0], [0, 6], [0, 6]]).log10_pvalue == pytest.approx(-4)


def test_no_association_can_be_tested_with_one_label():
    assert stats.association([[3, 0], [4, 0]]) is None


@pytest.mark.parametrize("freedom", [1, 2, 3, 18])
def test_chi_square_tail_goes_on_below_a_float(freedom):
    near_the_end = scipy.stats.chi2.isf(1e-290, freedom)
    assert stats.chi_square_tail(near_the_end, freedom) == pytest.approx(-290)
    assert stats.chi_square_tail(20_000, 2) == pytest.approx(-10_000 / math.log(10))


def test_binomial_tail_goes_on_below_a_float():
    exact = Fraction(sum(math.comb(3000, k) for k in range(2990, 3001)), 2**3000)
    expected = math.log10(exact.numerator) - math.log10(exact.denominator)
    assert stats.binomial_tail(2990, 3000, 0.5)[0] == pytest.approx(expected)


@given(counts, counts)
def test_mcnemar_is_the_binomial_test(first, second):
    expected = scipy.stats.binomtest(first, first + second).pvalue if first + second else 1
    assert 10 ** stats.mcnemar(first, second).log10_pvalue == pytest.approx(expected)


@given(st.tuples(counts, counts), st.tuples(counts, counts))
def test_one_stratum_is_fishers_one_sided_test(first, second):
    expected = scipy.stats.fisher_exact([first, second], alternative="greater").pvalue
    assert 10 ** stats.stratified_excess([[first, second]]).log10_pvalue == pytest.approx(expected)


def test_two_strata_multiply_when_both_are_extreme():
    strata = [[[2, 0], [0, 2]], [[1, 0], [0, 3]]]
    assert 10 ** stats.stratified_excess(strata).log10_pvalue == pytest.approx(1 / 6 * 1 / 4)


def test_difference_has_newcombes_published_interval():
    # Newcombe 1998, Statistics in Medicine 17, example (a), method 10.
    difference = stats.difference([[56, 14], [48, 32]])
    assert [difference.value, *difference.interval] == pytest.approx(
        [0.2, 0.0524, 0.3339], abs=1e-4
    )


def test_holm_by_hand():
    corrected = 10 ** stats.holm(np.log10([0.04, 0.01, 0.03, 0.9]))
    assert corrected == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_three_strata_count_as_three():
    extreme, even = [[2, 0], [0, 2]], [[10, 10], [10, 10]]
    assert 10 ** stats.stratified_excess([extreme] * 3).log10_pvalue == pytest.approx(1 / 6**3)
    assert 0.5 < 10 ** stats.stratified_excess([even] * 3).log10_pvalue < 0.6


def test_strata_go_on_below_a_float():
    exact = -3 * math.log10(math.comb(2000, 1000))
    assert stats.stratified_excess([[[1000, 0], [0, 1000]]] * 3).log10_pvalue == pytest.approx(
        exact
    )


members = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=12)


@given(members.map(lambda pairs: [pair for pair in pairs if pair[0] != pair[1]] or [(0, 1)]))
def test_clusters_count_each_link_once_under_its_relation(pairs):
    def relation(i, j):
        (a, b), (c, d) = pairs[i], pairs[j]
        return [i == j, {a, b} == {c, d}, a == c, b == d, a == d or b == c, True].index(True)

    values, expected = np.arange(1.0, len(pairs) + 1), np.zeros(6)
    for i, j in np.ndindex(len(pairs), len(pairs)):
        expected[relation(i, j)] += values[i] * values[j]
    clusters = stats.Clusters(*np.array(pairs).T)
    assert clusters.squares(values).ravel().tolist() == expected[:5].tolist()


def test_ten_copies_are_worth_one():
    assert stats.proportion(30, 100, 10).interval == pytest.approx(stats.proportion(3, 10).interval)
    table = np.array([[30, 10], [20, 40]])
    assert stats.association(10 * table, 10).log10_pvalue == pytest.approx(
        stats.association(table).log10_pvalue
    )


def test_students_tail_goes_on_below_a_float():
    near_the_end = scipy.stats.t.isf(1e-290, 5000)
    assert stats.student_tail(near_the_end, 5000) == pytest.approx(-290, rel=1e-3)


def alone(size):
    return stats.Clusters(np.arange(size), size + np.arange(size))


def test_an_effect_of_independent_observations_has_the_usual_standard_error():
    values = np.random.default_rng(0).integers(-1, 2, 5000)
    estimate = stats.Effect.mean(values, alone(5000)).estimate
    expected = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert estimate.interval == pytest.approx(list(expected), abs=1e-4)


def test_copies_of_an_observation_add_nothing_to_a_paired_test():
    first, second = np.arange(200) < 60, (np.arange(200) >= 40) & (np.arange(200) < 80)
    once = stats.Paired(first, second, alone(200))
    copies = np.repeat(np.arange(200), 5)
    five = stats.Paired(first[copies], second[copies], alone(200).take(copies))
    assert 10**once.test.log10_pvalue == pytest.approx(scipy.stats.binomtest(40, 60).pvalue)
    assert five.test.log10_pvalue == pytest.approx(once.test.log10_pvalue, abs=0.1)


def test_clusters_follow_a_new_order():
    clusters = stats.Clusters(np.array([0, 0, 1]), np.array([2, 3, 4]))
    assert clusters.take([2, 1, 0]).first.tolist() == [1, 0, 0]


def test_differences_in_blocks_are_the_means_of_the_differences():
    generator = np.random.default_rng(0)
    clusters = stats.Clusters(np.arange(300) // 3, 100 + generator.integers(200, size=300))
    runs = (generator.random((10, 100)) < 0.7).repeat(3, axis=1).astype(int)
    couples = list(itertools.combinations(runs, 2))  # more than one block
    effects = [[stats.Effect.mean(run, clusters, np.eye(5)[0]) for run in two] for two in couples]
    for (first, second), (estimate, test) in zip(couples, stats.differences(effects), strict=True):
        alone = stats.Effect.mean(first - second, clusters, np.eye(5)[0])
        assert estimate.interval == pytest.approx(alone.estimate.interval)
        assert test.log10_pvalue == pytest.approx(alone.test.log10_pvalue)


def test_the_interval_of_a_difference_of_differences_may_pass_a_hundred_points():
    clusters = alone(100)
    rises = np.array([1] * 80 + [0] * 20)
    couple = stats.Effect.mean(rises, clusters), stats.Effect.mean(-rises, clusters)
    ((estimate, _),) = stats.differences([couple])
    # Twice 0.8, with a standard error of sqrt(0.08**2 + 2 * 0.01**2) and t = 1.984.
    assert (estimate.value, *estimate.interval) == pytest.approx((1.6, 1.439, 1.761), abs=1e-3)


def test_agreement_is_cohens_kappa_with_its_usual_standard_error():
    """The table 20, 5, 10, 15: kappa is 0.4, with Fleiss's standard error of 0.127."""
    first, second = (
        np.repeat([0, 0, 1, 1], [20, 5, 10, 15]),
        np.repeat([0, 1, 0, 1], [20, 5, 10, 15]),
    )
    kappa = stats.Effect.agreement(first, second, alone(50))
    assert (kappa.value, np.linalg.norm(kappa.errors)) == pytest.approx((0.4, 0.127), abs=1e-3)
