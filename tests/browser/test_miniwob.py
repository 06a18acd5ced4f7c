import pytest

from tests.support.miniwob import MiniWob
from tests.support.solvers import SOLVERS, Player


@pytest.fixture
def miniwob():
    miniwob = MiniWob()
    yield miniwob
    miniwob.close()


@pytest.mark.parametrize("task", SOLVERS)
def test_a_scripted_solver_wins_on_three_seeds(agent, miniwob, task):
    miniwob.open(agent, task)
    for seed in (1, 2, 3):
        miniwob.start(seed)
        SOLVERS[task](Player(agent))
        assert miniwob.reward == 1, f"seed {seed}"
