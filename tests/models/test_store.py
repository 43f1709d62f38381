import io
import json
import zipfile

import numpy as np
import pytest
from models.made_up_logs import ring
from polars.testing import assert_frame_equal

from exante.api.model import fit, load
from exante.models import store
from exante.support.errors import InputError


@pytest.fixture
def saved(film_model, tmp_path):
    film_model.save(tmp_path / "films.exante")
    return tmp_path / "films.exante"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_loaded_model_answers_as_the_fitted_one_did(film_model, tmp_path):
    for model in (film_model, fit(**ring(risk_aversion=1, users=15))):
        model.save(tmp_path / "model")
        loaded = load(tmp_path / "model")
        assert_frame_equal(loaded.recommend(), model.recommend(), check_exact=True)
        assert (loaded.summary(), loaded.risk_aversion) == (model.summary(), model.risk_aversion)


def test_a_later_format_is_refused(saved):
    def raise_version(members):
        members["model.json"] = json.dumps(json.loads(members["model.json"]) | {"version": 2})

    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        load(rewritten(saved, raise_version))


def test_a_pickle_inside_is_refused(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        load(rewritten(saved, lambda members: members.update({"model/rating/design.npy": pickled.getvalue()})))


def test_a_truncated_or_missing_file_is_named(saved):
    saved.write_bytes(saved.read_bytes()[:5000])
    with pytest.raises(InputError, match="not a model saved by exante"):
        load(saved)
    with pytest.raises(InputError, match="No such file"):
        load(saved.with_name("absent"))


def test_an_interrupted_save_leaves_the_earlier_model(film_model, saved, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(store.json, "dumps", interrupt)
    with pytest.raises(KeyboardInterrupt):
        film_model.save(saved)
    assert (list(saved.parent.iterdir()), saved.read_bytes()) == ([saved], before)


def test_saving_never_replaces_another_kind_of_file(film_model, tmp_path):
    (tmp_path / "ratings.csv").write_text("user,item")
    with pytest.raises(InputError, match="left alone"):
        film_model.save(tmp_path / "ratings.csv")
    assert (tmp_path / "ratings.csv").read_text() == "user,item"
