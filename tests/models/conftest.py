import pytest
from models.made_up_logs import films

from exante.api.model import fit


@pytest.fixture(scope="session")
def film_log():
    return films()


@pytest.fixture(scope="session")
def film_model(film_log):
    ratings, items = film_log
    return fit(ratings, items=items, progress=False)
