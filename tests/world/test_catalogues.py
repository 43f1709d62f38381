import numpy as np
import polars as pl
import pytest

import exante as ea
from exante.world.draws import normals

ITEMS = 60
_rng = np.random.default_rng(0)
VECTORS = _rng.normal(size=(ITEMS, 4))
UNIT = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
COSINES = 0.7 * UNIT @ UNIT.T + 0.3 * np.eye(ITEMS)
RING = ea.Ring(ITEMS).distance(np.arange(ITEMS)[:, None], np.arange(ITEMS))
STRAIGHT = np.linalg.norm(VECTORS[:, None] - VECTORS, axis=2)
DRAWS = {"common": _rng.normal(size=ITEMS), "own": _rng.normal(size=(8, ITEMS)), "prior": _rng.normal(size=(8, ITEMS))}
SPACES = {
    "embeddings": (ea.Embeddings(VECTORS), 1 - UNIT @ UNIT.T),
    "features": (ea.Features(VECTORS, standardise=False), STRAIGHT),
    "distances": (ea.Distances(STRAIGHT), STRAIGHT),
    "covariances": (ea.Covariances(3 * COSINES), 1 - COSINES),
}


def run(space, recommenders=("none", "partial", "omniscient", "ex-post"), **tastes):
    world = ea.World.from_arrays(**DRAWS, space=space, **tastes)
    return ea.simulate(world, recommenders, periods=12, slate=2, risk_aversion=0.5, keep="paths", local_distance=3)


@pytest.mark.parametrize("rho", [0.2, 0.9])
def test_a_ring_given_as_a_matrix_yields_the_rings_paths(rho):
    ring = run(ea.Ring(ITEMS), rho=rho)
    assert run(ea.Covariances(rho**RING)).paths().equals(ring.paths())
    by_distance = run(ea.Distances(RING), rho=rho)
    assert by_distance.paths().equals(ring.paths())
    assert by_distance.summary()["mean"].to_list() == pytest.approx(ring.summary()["mean"].to_list())


def test_the_low_rank_solver_yields_the_dense_ones_paths():
    assert run(ea.Embeddings(VECTORS), rho=0.7).paths().equals(run(ea.Covariances(COSINES)).paths())


@pytest.mark.parametrize("kind", SPACES)
def test_every_recommender_and_metric_works(kind):
    names = "none,partial,omniscient,random,popular,collaborative,ex-post,ex-post-beliefs,ex-ante,balanced"
    result = ea.simulate(ea.World(SPACES[kind][0]), names, users=12, periods=6, populations=4, progress=False)
    assert result.summary().filter(recommender="ex-ante")["mean"].is_finite().all(ignore_nulls=False)
    for informed in ("omniscient", "ex-post", "ex-ante"):
        assert result.compare(informed).filter(metric="welfare")["low"].item() > 0


@pytest.mark.parametrize("kind", SPACES)
def test_distances_follow_their_definitions(kind):
    space, distances = SPACES[kind]
    paths = np.array([np.random.default_rng(user).permutation(ITEMS)[:7] for user in range(3)])
    to_past, steps = space.path_distances(paths)
    assert pytest.approx(distances[paths[:, 1:], paths[:, :-1]]) == steps[1:].T
    assert to_past[-1] == pytest.approx(distances[paths[:, -1:], paths[:, :-1]].sum(axis=1))
    assert (space.nearest(paths, 5) == distances.argsort(axis=1)[paths, :5]).all()
    assert np.mean(distances[~np.eye(ITEMS, dtype=bool)] < space.local_distance) == pytest.approx(0.02, abs=0.002)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("embeddings", COSINES),
        ("covariances", COSINES),
        ("distances", 0.7 ** (STRAIGHT / np.median(np.sort(STRAIGHT)[:, 1]))),
    ],
)
def test_draws_have_the_stated_covariance(kind, expected):
    covariance = SPACES[kind][0].covariance(0.7)
    fields = covariance.fields(normals(np.random.default_rng(1), 20_000, covariance.normals))[:, :ITEMS]
    assert np.cov(fields.T) == pytest.approx(expected, abs=0.05)
    assert covariance.times(VECTORS[:, 0]) == pytest.approx(expected @ VECTORS[:, 0])


def test_a_covariance_matrix_sets_the_variance_and_leaves_rho_no_part():
    space = SPACES["covariances"][0]
    assert ea.World(space).settings["own_variance"] == pytest.approx(3)
    with pytest.raises(ea.ExanteError, match="rho has no part"):
        ea.World(space, rho=0.5)
    with pytest.raises(ea.ExanteError, match="believed_rho has no part"):
        ea.simulate(ea.World(space), believed_rho=0.5)


def test_a_singular_covariance_saved_with_few_digits_is_accepted():
    result = ea.simulate(ea.World(ea.Covariances((UNIT @ UNIT.T).round(6))), users=5, periods=20, populations=3)
    assert result.compare("omniscient").filter(metric="welfare")["mean"].item() > 0


def test_positions_from_distances_keep_them():
    positions = SPACES["distances"][0].positions
    assert np.linalg.norm(positions[:, None] - positions, axis=2) == pytest.approx(STRAIGHT)


def changed(matrix, value, *places):
    matrix = matrix.copy()
    for place in places:
        matrix[place] = value
    return matrix


@pytest.mark.parametrize(
    ("make", "given", "message"),
    [
        (ea.Covariances, changed(COSINES, 2, (3, 5), (5, 3)), "not a covariance.*up to item 5.*negative eigenvalues"),
        (ea.Covariances, changed(COSINES, 0.99, (3, 5)), "symmetric.*item 3 and item 5.*transpose"),
        (ea.Covariances, RING, "variance of item 0.*as Distances"),
        (ea.Covariances, VECTORS, "square matrix, not 60 x 4"),
        (ea.Distances, COSINES, "to itself must be 0.*as Covariances"),
        (ea.Distances, -RING, "0 or more"),
        (ea.Features, changed(VECTORS, np.nan, (7, 2)), "gap: row 7, column 2.*Fill it"),
        (ea.Features, np.zeros((10_001, 1)), "at most 10,000 items.*Embeddings"),
        (ea.Embeddings, changed(VECTORS, 0, 9), "item 9 is all zeros"),
        (ea.Embeddings, [1.0, 2.0], "a row for each"),
    ],
)
def test_bad_numbers_get_their_cause_and_cure(make, given, message):
    with pytest.raises(ea.ExanteError, match=message):
        make(given)


def test_distances_that_give_no_covariance_are_refused():
    star = np.ones((30, 30)) * 50 - 50 * np.eye(30)
    star[0, 1:] = star[1:, 0] = 1
    with pytest.raises(ea.ExanteError, match=r"no covariance at rho 0\.5.*Lower rho"):
        ea.simulate(ea.World(ea.Distances(star)), periods=3)


IDS = [f"{item:03}" for item in range(ITEMS)]
TABLE = pl.DataFrame({"item": IDS, **dict(zip("abcd", VECTORS.T, strict=True))})
MATRIX = pl.DataFrame({"": IDS, **dict(zip(IDS, STRAIGHT, strict=True))})


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("plain.csv", TABLE.write_csv),
        ("european.csv", lambda path: TABLE.write_csv(path, separator=";", decimal_comma=True)),
        ("titled.parquet", TABLE.with_columns(title=pl.lit("A film")).write_parquet),
        ("bare.csv", lambda path: np.savetxt(path, VECTORS, delimiter=",")),
        ("numbered.csv", lambda path: TABLE.drop("item").to_pandas().set_axis(range(4), axis=1).to_csv(path)),
        ("array.npy", lambda path: np.save(path, VECTORS)),
    ],
)
def test_embeddings_are_the_same_however_they_were_saved(tmp_path, name, save):
    save(tmp_path / name)
    assert ea.Embeddings(tmp_path / name).positions == pytest.approx(UNIT)


def test_a_matrix_is_matched_by_its_ids(tmp_path):
    MATRIX.select(pl.nth(0), *IDS[::-1]).write_csv(tmp_path / "named.csv")
    np.savetxt(tmp_path / "bare.tsv", STRAIGHT, delimiter="\t")
    assert ea.Distances(tmp_path / "named.csv").ids == IDS
    for name in ("named.csv", "bare.tsv"):
        assert ea.Distances(tmp_path / name).fingerprint == SPACES["distances"][0].fingerprint


@pytest.mark.parametrize(
    ("make", "table", "message"),
    [
        (ea.Distances, MATRIX.rename({"007": "7"}), "do not match.*'007'.*'7'.*write them alike"),
        (ea.Features, TABLE.with_columns(TABLE["b"].clone().scatter(4, None)), "line 6, column 'b' has a gap. Fill"),
        (ea.Features, TABLE.with_columns(genre=pl.lit("Drama")), "'Drama' is not a number"),
        (ea.Features, TABLE.with_columns(imdbId=1), "'imdbId' looks like an id"),
        (ea.Embeddings, pl.concat([TABLE, TABLE[2]]), "line 62 repeats the id '002'"),
    ],
)
def test_bad_files_get_their_cause_and_cure(tmp_path, make, table, message):
    table.write_csv(tmp_path / "items.csv")
    with pytest.raises(ea.ExanteError, match=message):
        make(tmp_path / "items.csv")


def test_a_study_file_names_spaces_beside_it(tmp_path):
    TABLE.write_csv(tmp_path / "items.csv")
    (tmp_path / "study.toml").write_text(
        'world = [{embeddings = "items.csv"}, {ring = 40}]\nusers = 5\nperiods = 4\npopulations = 2\n'
    )
    summary = ea.run(tmp_path / "study.toml", progress=False).summary(by="items")
    alone = ea.simulate(ea.World(ea.Embeddings(TABLE)), users=5, periods=4, populations=2).summary()
    assert summary.filter(items=ITEMS).drop("items").equals(alone)
    with pytest.raises(ea.ExanteError, match="Did you mean 'embeddings'"):
        ea.run({"world": {"embedding": "items.csv"}})


def test_a_matrix_that_is_too_large_is_refused_by_its_header(tmp_path):
    (tmp_path / "wide.csv").write_text("item," + ",".join(f"i{n}" for n in range(10_001)) + "\nnot,a,row\n")
    with pytest.raises(ea.ExanteError, match="at most 10,000 items, not 10,001"):
        ea.Distances(tmp_path / "wide.csv")


def test_label_columns_do_not_count_toward_the_limit_on_a_matrix(tmp_path, monkeypatch):
    monkeypatch.setattr("exante.world.dense.MAX_ITEMS", 2)
    (tmp_path / "pairs.csv").write_text("item,title,a,b\na,First,0,1\nb,Second,1,0\n")
    assert ea.Distances(tmp_path / "pairs.csv").ids == ["a", "b"]
