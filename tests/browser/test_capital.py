"""Three files to three priced findings on one board summary, and a director's what-ifs on the SCR."""

import re

from playwright.sync_api import expect

from app.render.spreadsheets import example_file
from engine.capital.examples import market_history, out_of_sample
from engine.capital.model.template import template
from tests.browser.driving import choose, follow, invitation, press, settled, upload


def set_up(page, study):
    follow(page, "Plan")
    page.get_by_text("Plan a test", exact=True).first.click()
    choose(page, "Study", study)
    press(page, "Add the test")
    follow(page, "Set up and run")
    expect(page.get_by_text("This run will answer")).to_be_visible()


def run(page):
    page.locator(".questions").get_by_role("radio", name="Millions").check()
    press(page, "Run the study")
    expect(page.get_by_text("Where this came from")).to_be_visible()


def test_three_files_give_three_priced_findings(server, visit):
    page = visit(f"{invitation(server, 'Head of capital', 'analyst')}?next=/reviews")
    page.get_by_label("Materiality limit").fill("5")
    press(page, "Start the review")
    page.get_by_role("textbox", name="Model").fill("Internal model")
    page.get_by_label("Owner").fill("Head of capital")
    page.get_by_label("Setting capital").check()
    press(page, "Add the model")
    expect(page.locator(".model")).to_be_visible()

    set_up(page, "Capital requirement")
    upload(page, "model.xlsx", example_file(template())[1])
    # The review is in millions, but a file's own unit is never assumed.
    press(page, "Run the study")
    expect(page.get_by_text("Say in what unit")).to_be_visible()
    run(page)
    page.get_by_text("Name a bad scenario").click()
    page.locator(".live-controls").get_by_role("slider").last.press("End")
    expect(page.locator("#result-focus")).to_contain_text("£")
    stored = page.locator("h1").inner_text()
    choose(page, "How risks are joined", re.compile(r"\bt\b"))
    expect(page.locator("h1")).not_to_have_text(stored)

    set_up(page, "Tail dependence")
    upload(page, "markets.csv", market_history(df=3, seed=4).write_csv().encode())
    expect(page.locator(".questions")).to_be_visible()
    page.get_by_label("Name of the run").fill("Joint falls")
    page.get_by_text("Add more files").click()
    choose(page, "File", "model.xlsx", page.locator(".card", has_text="Capital model (optional)"))
    page.wait_for_url(re.compile("model="))
    settled(page)
    expect(page.get_by_label("Name of the run")).to_have_value("Joint falls")
    run(page)

    set_up(page, "Proxy model fit")
    upload(page, "scenarios.csv", out_of_sample(understates_tail=True).write_csv().encode())
    page.locator(".questions").get_by_role("textbox").first.fill("1000")
    page.locator(".questions").get_by_role("radio").first.check()
    run(page)

    follow(page, "Board summary")
    expect(page.locator("h1")).to_have_text("Three weaknesses exceed our £5m materiality limit")
