from playwright.sync_api import expect

from tests.browser.driving import invitation, settled


def test_old_figures_are_withdrawn_when_a_slider_gets_no_answer(server, browser):
    # Not `visit`, which would count the failed callback as a fault.
    page = browser.new_page()
    page.goto(f"{invitation(server, 'Director', 'viewer')}?next=/what-if")
    settled(page)
    slider, figures = page.get_by_role("slider", name="Years of data"), page.locator("#world-promise")

    page.route("**/_dash-update-component*", lambda route: route.fulfill(status=429, json={"detail": "Busy."}))
    slider.press("ArrowRight")

    expect(figures).to_be_hidden()

    page.unroute_all()
    slider.press("ArrowRight")

    expect(page.locator("#world-history-reads")).to_have_text("12")
    expect(figures).to_be_visible()
