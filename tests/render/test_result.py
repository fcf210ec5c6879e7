import doctest

from bias_audit.render import result as results


def test_the_examples_in_the_docstrings_run():
    failed, attempted = doctest.testmod(results, verbose=False)
    assert attempted and not failed
