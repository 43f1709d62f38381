import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
import schemathesis
import small_log
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from exante.api.model import fit
from exante.service.export import export_logs

KEY = "a-key-of-some-length"
RATING = {"id": "1", "user": "07", "item": "005", "rating": 4}


def items(rows):
    return [row["item"] for row in rows]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_an_event_changes_the_next_answer_as_the_model_would(serve):
    service = serve()
    first = service.lists("new/user")["worth_knowing"][0]["item"]
    service.report("ratings", "new/user", first, rating=1)
    lists = service.lists("new/user")
    expected = small_log.model().recommend(ratings={first: 1}, n=5)
    assert items(lists["worth_knowing"]) == expected["item"].to_list()
    assert not set(items(lists["questions"])) & set(items(lists["worth_knowing"] + lists["find_anyway"]))

    top = lists["find_anyway"][0]
    service.report("beliefs", "new/user", top["item"], belief=5, certainty=5)
    service.report("choices", "new/user", lists["worth_knowing"][0]["item"])
    after = service.lists("new/user", 50)
    beliefs = {
        row["item"]: row["belief"] for name in ("worth_knowing", "find_anyway", "warnings") for row in after[name]
    }
    assert beliefs[top["item"]] > top["belief"] + 0.3
    assert lists["worth_knowing"][0]["item"] not in beliefs
    assert service.events("new/user")[-1]["slate"] == lists["slate"]


def test_a_deleted_user_is_new_even_to_a_model_that_knows_her(serve):
    service = serve()
    service.report("ratings", "07", "005", rating=4)
    assert service.delete("/api/users", params={"user": "07"}).json() == {"deleted": 1}
    assert service.events("07") == []
    assert (
        service.lists("07")["find_anyway"]
        == service.lists("stranger")["find_anyway"]
        != service.lists("08")["find_anyway"]
    )


def test_the_hold_out_is_logged_at_its_rate_and_survives_a_reload(serve, tmp_path):
    service = serve(hold_out=0.3)
    for user in small_log.USER_IDS[:30]:
        lists, again = service.lists(user), service.lists(user, 20)
        slate = service.store.slate(user, lists["slate"])
        withheld = {entry.item for entry in slate.entries if entry.held_out}
        assert not withheld & {
            row["item"] for name in ("worth_knowing", "find_anyway", "warnings") for row in again[name]
        }
        assert slate.probability == 0.3
    export_logs(service.store, tmp_path / "logs")
    draws = pl.read_csv(tmp_path / "logs/shown.csv", infer_schema=False).unique(["user", "item"])["held_out"]
    assert (draws == "1").mean() == pytest.approx(0.3, abs=0.07)


def test_32_clients_lose_nothing_while_the_model_is_swapped(serve, database, tmp_path):
    service = serve(database)
    small_log.model().save(tmp_path / "model")

    def client(number):
        user, new = f"user {number // 2}", 0  # two clients send each event
        for item in small_log.ITEM_IDS[:3]:
            event = {"id": item, "user": user, "item": item, "rating": 3}
            new += service.post("/api/ratings", json=event).raise_for_status().json()["new"]
            assert item not in items(service.lists(user, number % 3 + 1)["find_anyway"])
            if number == 0:
                service.post("/api/model").raise_for_status()
        return new

    with ThreadPoolExecutor(32) as pool:
        assert sum(pool.map(client, range(32))) == 48
    assert [sum(map(len, rows)) for rows in (service.store.all_events(), service.store.all_slates())] == [48, 96]


def test_a_swap_to_a_broken_file_or_a_smaller_catalogue_loses_no_event(serve, tmp_path):
    service = serve()
    service.report("ratings", "07", "005", rating=4)
    assert service.post("/api/model").status_code == 409
    fit(small_log.ratings.filter(small_log.ratings["item"] != "005").drop("rating")).save(tmp_path / "model")
    assert service.post("/api/model").json()["scale"] is None
    assert len(service.lists("07")["find_anyway"]) == 5
    assert items(service.events("07")) == ["005"]


def test_bad_requests_get_a_4xx_that_names_the_cause(serve):
    service = serve()
    service.post("/api/ratings", json=RATING)
    for change, status, cause in [
        ({"item": "5"}, 404, "unknown item '5'"),
        ({"rating": 5.5}, 422, "off the scale 1 to 5"),
        ({"rating": float("nan")}, 422, "finite"),
        ({"rating": 3}, 409, "different event"),
        ({"user": 7}, 422, "body.user"),
        ({"user": "a\0"}, 422, "body.user"),
        ({"item": "\ud800"}, 404, "unknown item"),
        ({"item": "x" * 20_000}, 413, "over the limit"),
    ]:
        body = iter([json.dumps(RATING | change).encode()])  # in chunks, so no length is announced
        answer = service.post("/api/ratings", content=body, headers={"Content-Type": "application/json"})
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), change
    assert service.report("choices", "08", "005", slate=service.lists("07")["slate"]).status_code == 404
    assert len(service.events("07")) == 1


def test_with_a_key_a_visitor_reaches_only_her_own_data(serve):
    service = serve(api_key=KEY)
    visitor = service.post("/api/visitors", json={}).json()
    for user, headers, status in [
        (visitor["user"], bearer(visitor["token"]), 200),
        ("07", bearer(visitor["token"]), 403),
        ("07", {}, 401),
        ("07", bearer(KEY), 200),
    ]:
        service.headers = headers
        answers = [
            service.report("ratings", user, "005", rating=3),
            service.report("beliefs", user, "005", belief=3, certainty=1),
            service.report("choices", user, "005"),
            service.post("/api/recommendations", json={"user": user}),
            service.get("/api/events", params={"user": user}),
            service.delete("/api/users", params={"user": user}),
        ]
        assert {answer.status_code for answer in answers} == {status}
    token = service.post("/api/visitors", json={"user": "07"}).json()["token"]
    service.headers = bearer(token)
    assert service.events("07") == []
    assert service.post("/api/visitors", json={"user": "08"}).status_code == 403
    assert service.post("/api/model").status_code == 403


def test_a_foreign_page_cannot_write(serve):
    service = serve()
    for headers in [
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "foreign.test", "Origin": "http://foreign.test", "Sec-Fetch-Site": "same-origin"},
    ]:
        assert service.post("/api/ratings", json=RATING, headers=headers).status_code == 403
    assert service.events("07") == []
    assert service.post("/api/ratings", json=RATING, headers={"Origin": str(service.base_url).rstrip("/")}).is_success


def test_schemathesis_finds_no_5xx_and_no_undocumented_answer(serve):
    service = serve(hold_out=0.2)
    schema = schemathesis.openapi.from_dict(service.get("/openapi.json").json())
    schemathesis.checks.load_all_checks()
    checks = schemathesis.checks.CHECKS.get_by_names(
        ["not_a_server_error", "response_schema_conformance", "status_code_conformance"]
    )
    for operation in (result.ok() for result in schema.get_all_operations()):

        @settings(max_examples=25, suppress_health_check=list(HealthCheck))
        @given(
            st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]),
            st.booleans(),
        )
        def call(case, known_item):
            if known_item and isinstance(case.body, dict) and "item" in case.body:
                case.body["item"] = "005"
            case.call_and_validate(str(service.base_url), checks=checks)

        call()
