import time
from concurrent.futures import ThreadPoolExecutor

from foldwise.fitting.parallel.dispatch import dispatch


def test_results_do_not_pile_up_behind_a_slow_reader():
    finished = []

    def do(task):
        time.sleep(0.03)
        finished.append(task)
        return task

    with ThreadPoolExecutor(2) as executor, dispatch(do, range(40), executor, 2) as results:
        first = next(results)
        time.sleep(0.8)
        assert len(finished) < 20
        assert sorted([first, *results]) == list(range(40))


def test_an_exception_is_a_result_and_the_other_tasks_finish():
    with ThreadPoolExecutor(1) as executor, dispatch(float, "1x3", executor, 1) as results:
        assert [type(result) for result in results].count(float) == 2


def test_many_instant_tasks_all_arrive_once():
    with ThreadPoolExecutor(2) as executor, dispatch(abs, range(5000), executor, 2) as results:
        assert sorted(results) == list(range(5000))
