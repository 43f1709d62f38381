import shutil

import pytest
import small_log

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
expect = playwright.expect

KEY = "a-key-of-some-length"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


def test_a_visit_by_keyboard_on_a_phone(browser, serve):
    service, page = serve(api_key=KEY), browser.new_page(viewport={"width": 340, "height": 700})
    service.headers = {"Authorization": f"Bearer {KEY}"}
    requested, errors = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(str(service.base_url))

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    expect(page.locator("#worth_knowing li")).to_have_count(5)
    expect(page.locator("#search")).to_be_visible()  # the lists fill while the page is still hidden
    press("Tab", *"amelie")
    expect(page.locator("#results .title")).to_have_text([small_log.MARKUP])
    press("Tab", "End", "Tab", "Enter")
    expect(page.get_by_role("status")).to_contain_text("You gave 5")
    press("Tab", "Tab", "Space", "ArrowRight", "Tab", "Space", "Tab", "Enter")
    expect(page.get_by_role("status")).to_contain_text("You expect 1.5")
    expect(page.locator("#find_anyway li").first).to_contain_text("We predict")
    press(*["Tab"] * 6, "Enter")
    expect(page.get_by_role("status")).to_contain_text("You picked")

    user = page.locator("#user").text_content()
    rating, belief, choice = service.events(user)
    assert (rating["item"], rating["value"], belief["value"], belief["certainty"]) == ("000", 5, 1.5, 1)
    assert choice["item"] in [entry.item for entry in service.store.slate(user, choice["slate"]).entries]
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.locator("img").count() == 0

    page.reload()
    page.get_by_text("Your answers (3)").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete all my data").click()
    expect(page.get_by_role("status")).to_contain_text("deleted")
    assert service.events(user) == []
    assert errors == []
    assert all(url.startswith(str(service.base_url)) for url in requested)


def test_a_link_acts_only_after_a_click_and_another_origin_cannot_write(browser, serve):
    service, page = serve(), browser.new_page(bypass_csp=True)
    port = service.base_url.port
    foreign = "url => fetch(url, {method: 'POST', mode: 'no-cors', body: new Blob(['{\"user\": \"07\"}'])})"
    page.goto(f"http://localhost:{port}/openapi.json")  # stands for another site, whose policy forbids nothing
    with page.expect_response("**/api/recommendations") as answer:
        page.evaluate(foreign, f"http://127.0.0.1:{port}/api/recommendations")
    assert answer.value.status == 403

    page.goto(f"http://127.0.0.1:{port}/#user=07")
    button = page.get_by_role("button", name="Continue as this user")
    expect(button).to_be_visible()
    assert service.store.slate("07") is None
    button.click()
    expect(page.locator("#worth_knowing h3").first).to_have_text(service.lists("07")["worth_knowing"][0]["title"])
