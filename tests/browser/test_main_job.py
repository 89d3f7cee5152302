"""From an empty home to a page that a director reads."""

import re

import polars as pl
from playwright.sync_api import expect

from engine import registry
from engine.capital.examples import market_history, out_of_sample
from engine.mortality.examples import annuity_extract
from tests.browser.driving import choose, follow, invitation, press, settled, upload

PASSWORD = "a long enough phrase"


def test_an_analyst_signs_in_uploads_answers_runs_reads_and_moves_a_slider(server, visit):
    page = visit(invitation(server, "Analyst", "analyst"))
    press(page, "Continue")
    page.get_by_label("New password").fill(PASSWORD)
    press(page, "Save password")
    settled(page)
    page = visit(f"{server.address}/data")
    page.get_by_label("Name").fill("analyst")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")

    extract = annuity_extract(12_000, faults=["scrambled_sex"]).with_columns(pl.col("status").replace("dead", "D"))
    upload(page, "<b>book.csv", extract.write_csv(separator=";").encode())
    expect(page.locator("h1")).to_have_text("<b>book.csv")
    page.locator(".questions").get_by_role("radio", name="dead").check()
    press(page, "Answer")
    expect(page.locator(".questions")).to_have_count(0)
    follow(page, "Use it in this study")
    expect(page.locator(".questions input[type=date]")).to_have_value("2025-12-31")
    press(page, "Run the study")

    expect(page.locator("h1")).to_contain_text(re.compile("men and women", re.I))
    settled(page)
    expect(page.locator(".finding").first).to_contain_text("Red")
    page.get_by_role("slider").focus()
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    expect(page.locator(".chart-head").first).to_contain_text("65")
    press(page.locator(".chart").first, "Table")
    expect(page.get_by_role("dialog").get_by_role("columnheader", name="At risk")).to_be_visible()


def test_the_what_if_follows_its_controls_and_its_address_reproduces_it(server, visit):
    page = visit(invitation(server, "Director", "viewer") + "?next=/what-if")
    # Exceedance is (1 + k/n)^-n, with k = ln 200 over any overnight rise: 1 in 70, 21 and, with 11 years, 76.
    expect(page.locator("h1")).to_have_text("Promised 1 in 200. Delivers 1 in 70.")
    press(page, "Changed overnight")
    expect(page.locator("h1")).to_have_text("Promised 1 in 200. Delivers 1 in 21.")
    press(page, "As we assume")
    expect(page.locator("h1")).to_have_text("Promised 1 in 200. Delivers 1 in 70.")
    page.get_by_role("slider", name="Years of data").press("ArrowRight")
    expect(page.locator("h1")).to_have_text("Promised 1 in 200. Delivers 1 in 76.")
    expect(page.locator(".chart").first).to_contain_text("1 in 76")

    page.get_by_role("slider", name="How fat the tail is").press("End")
    expect(page.get_by_role("combobox", name="Its curve for losses")).to_have_value("Pareto")
    expect(page.locator("#world-lead")).to_contain_text("Pareto")
    headline = page.locator("h1").inner_text()
    page.reload()
    expect(page.locator("h1")).to_have_text(headline)
    expect(page.get_by_role("button", name="Keep as a run")).to_have_count(0)


def test_unfamiliar_headings_are_matched_from_lists(server, visit):
    page = visit(invitation(server, "Proxy tester", "analyst") + "?next=/data")
    upload(page, "tests.csv", out_of_sample().rename({"heavy": "Slow one"}).write_csv().encode())
    follow(page, "Proxy model fit")
    page.locator(".questions").get_by_role("radio", name="Slow one").check()
    press(page, "Answer")
    expect(page.locator(".questions")).to_have_count(0)
    follow(page, "Use it in this study")
    page.locator(".questions").get_by_role("radio").first.check()
    page.locator(".questions").get_by_role("textbox").first.fill("1,000")
    choose(page, "Unit of money", "Millions")
    page.get_by_label("Currency").fill("GBP")
    press(page, "Run the study")

    expect(page.locator("h1")).to_contain_text("£1bn")


def test_a_market_history_needs_one_round_of_answers(server, visit):
    page = visit(invitation(server, "Market tester", "analyst") + "?next=/studies/dependence")
    upload(page, "markets.csv", market_history(df=3).write_csv().encode())
    page.locator(".questions").get_by_role("checkbox", name="equity").check()
    press(page, "Run the study")

    page.get_by_role("slider").first.press("ArrowLeft")
    expect(page.get_by_text("This is a what-if")).to_be_visible()
    press(page, "Keep it as a run")
    expect(page.locator(".page-header")).to_contain_text("markets, what-if")


def test_a_history_of_losses_leads_to_a_what_if_in_its_own_money(server, visit):
    page = visit(invitation(server, "Loss tester", "analyst") + "?next=/studies/loss-fit")
    upload(page, "losses.csv", registry.find("loss-fit").inputs[0].example().write_csv().encode())
    page.get_by_label("Currency").fill("EUR")
    choose(page, "Unit of money", "Millions")
    press(page, "Run the study")

    page.locator(".page-header").get_by_role("link", name="What if we are wrong?").click()

    expect(page.locator(".shortfall")).to_contain_text("€")
    expect(page.get_by_role("group", name="Each fitted curve")).to_contain_text("Delivers")
    page.locator(".chip").last.click()
    expect(page.locator(".chip").last).to_have_attribute("aria-pressed", "true")
    press(page, "Keep as a run")
    expect(page.locator(".finding .tag").filter(has_text="€").first).to_be_visible()


def test_an_ambiguity_set_is_built_by_picking_models(server, visit):
    page = visit(invitation(server, "Robustness tester", "analyst") + "?next=/studies/robustness")
    choose(page, "Family 2", "Not used")
    choose(page, "Family 7", "Weibull")
    press(page, "Run the study")

    expect(page.locator(".chart").first).to_contain_text("Weibull 0.8")
