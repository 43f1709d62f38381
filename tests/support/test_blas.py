from threadpoolctl import threadpool_info, threadpool_limits

from exante.support.threads import map_on_threads


def counts():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_pools_that_overlap_hold_the_limit_and_then_give_it_back():
    import numpy  # noqa: F401

    with threadpool_limits(2, "blas"):
        first, second = (map_on_threads(lambda _: counts(), range(20), 1) for _ in range(2))
        seen = [next(first), next(second), *first, *second]
        assert all(each == {1} for each in seen)
        assert counts() == {2}
