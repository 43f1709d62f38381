import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from exante.data.reading import read_log
from exante.service import schema
from exante.service.database import VERSION_TABLE
from exante.service.export import export_logs
from exante.service.store import Entry, Event, ReusedIdError, Slate, Store
from exante.support.errors import InputError

ODD = "=Robert'); DROP TABLE exante_events;--"
RATING = Event("e1", "rating", "007", 4.5, None, None, 1.7e9)
SLATE = Slate("s", 1.7e9 + 1, 0.25, [Entry(item, "worth_knowing", 4.0, item == "d") for item in "abcd"])


def test_migrations_give_the_schema_and_a_later_one_is_refused(database):
    with Store(database) as store, store.engine.begin() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '999'")
    with pytest.raises(InputError, match="later release"):
        Store(database)


def test_a_retry_counts_once_even_after_a_restart(database):
    with Store(database) as store:
        assert store.add_event(ODD, RATING)
        digest = store.digest("a")
    with Store(database) as store:
        assert not store.add_event(ODD, RATING._replace(time=2e9))
        assert store.add_event("another", RATING)
        with pytest.raises(ReusedIdError):
            store.add_event(ODD, RATING._replace(value=1.0))
        assert store.histories([ODD, "nobody"]) == {ODD: [RATING], "nobody": []}
        assert store.digest("a") == digest


def test_deleting_a_user_leaves_no_trace_and_spares_others(database, tmp_path):
    with Store(database) as store:
        for user in (ODD, "another"):
            store.add_event(user, RATING)
            store.add_slates([(user, SLATE._replace(id=user[:3]))])
        assert store.delete_user(ODD) == 2
        assert [row.user for rows in (*store.all_events(), *store.all_slates()) for row in rows] == [
            "another",
            "another",
        ]
        assert not any(ODD.encode() in file.read_bytes() for file in tmp_path.iterdir())
    with Store(database) as store:
        assert store.deleted([ODD, "another"]) == {ODD}


def test_an_export_ties_each_choice_to_what_was_left_of_its_slate(database, tmp_path):
    with Store(database) as store:
        store.add_event(ODD, RATING)
        store.add_slates([(ODD, SLATE)])
        for number, (item, slate) in enumerate([("b", "s"), ("a", "s"), ("d", "s"), ("z", None)]):
            store.add_event(ODD, Event(item, "choice", item, None, None, slate, 1.7e9 + 2 + number))
        export_logs(store, tmp_path / "logs")
        export_logs(store, tmp_path / "logs")
    log = read_log(tmp_path / "logs")
    assert log.users.to_list() == [ODD]
    assert (tmp_path / "logs/ratings.csv").read_text().splitlines()[1].startswith("'=")
    sets = log.choices.with_columns(item=log.items["item"][log.choices["item"]]).partition_by("occasion")
    assert [("".join(rows["item"]), rows.filter("chosen")["item"].item()) for rows in sets] == [
        ("abc", "b"),
        ("ac", "a"),
        ("d", "d"),
        ("z", "z"),
    ]
    assert log.shown.select("held_out", "probability").rows() == [(False, 0.25)] * 3 + [(True, 0.25)]
    assert log.shown["prediction"].to_list() == [entry.prediction for entry in SLATE.entries]


def test_an_export_neither_overwrites_other_logs_nor_invents_a_database(tmp_path):
    (tmp_path / "ratings.csv").write_text("mine, and long enough to be no database")
    with Store(str(tmp_path / "exante.db")) as store, pytest.raises(InputError, match="not an earlier export"):
        export_logs(store, tmp_path)
    with pytest.raises(InputError, match="no database at"):
        Store(str(tmp_path / "typo.db"), create=False)
    with pytest.raises(InputError, match="not a database"):
        Store(str(tmp_path / "ratings.csv"))
    assert (tmp_path / "ratings.csv").read_text().startswith("mine")
