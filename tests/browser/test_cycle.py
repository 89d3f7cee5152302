"""A year-end from first step to last, with two analysts and a director."""

from playwright.sync_api import expect

from engine.capital.examples import out_of_sample
from tests.browser.driving import choose, follow, invitation, press, settled, upload

MODEL = "<b>Capital</b> $x$ #box =1+1"


def unfold(page, summary):
    page.get_by_text(summary, exact=True).first.click()


def answer_and_run(page):
    page.locator(".questions").get_by_role("textbox").first.fill("1000")
    for question in page.locator(".questions").get_by_role("radiogroup").all():
        (question.get_by_role("radio", name="Millions").or_(question.get_by_role("radio").first)).last.check()
    press(page, "Run the study")
    expect(page.get_by_text("Where this came from")).to_be_visible()


def test_the_whole_cycle(server, visit):
    head, signer, director = (
        visit(f"{invitation(server, name, role)}?next=/")
        for name, role in (("Head of validation", "analyst"), ("Chief actuary", "analyst"), ("Director", "viewer"))
    )

    follow(head, "Start a review")
    head.get_by_label("Name").fill("Year-end 2025")
    head.get_by_label("Valuation date").fill("2025-12-31")
    head.get_by_label("Materiality limit").fill("25")
    press(head, "Start the review")
    head.get_by_role("textbox", name="Model").fill(MODEL)
    head.get_by_label("Owner").fill("Head of capital")
    head.get_by_label("Setting capital").check()
    press(head, "Add the model")
    unfold(head, "Plan a test")
    choose(head, "Study", "Proxy model fit")
    press(head, "Add the test")
    follow(head, "Edit, and pass marks")
    head.locator("details", has_text="Limit for setting capital").get_by_text("Change", exact=True).click()
    head.get_by_label("Limit for setting capital").fill("3%")
    press(head, "Save the test")
    expect(head.locator(".model")).to_contain_text("Not tested")

    follow(head, "Set up and run")
    upload(head, "2025.csv", out_of_sample(understates_tail=True).write_csv().encode())
    answer_and_run(head)
    follow(head, "Board summary")
    expect(head.locator("h1")).to_have_text("One weakness exceeds our £25m materiality limit")
    expect(head.locator(".reliance h3")).to_have_text(MODEL)
    expect(head.locator(".notice.caution")).to_contain_text("Looser pass mark")

    follow(head, "Respond to the largest")
    head.get_by_role("radio", name="Fix").check()
    head.get_by_label("The action").fill("<i>Refit</i> it.")
    expect(head.get_by_label("Owner")).to_have_value("Head of capital")
    head.get_by_label("Due").fill("2026-03-31")
    press(head, "Save the response")
    expect(head.get_by_text("Fix: <i>Refit</i> it.")).to_be_visible()
    finding = head.url
    follow(head, "Judgements")
    for label in ("What was judged", "By whom", "Why"):
        head.get_by_label(label).fill("The committee")
    press(head, "Add to the register")
    expect(head.get_by_role("heading", name="The committee")).to_be_visible()
    follow(head, "Plan")
    follow(head, "Settings, sharing and next year")
    head.get_by_role("checkbox", name="Director").check()
    press(head, "Save the viewers")
    expect(head.get_by_text("Saved.")).to_be_visible()

    director.goto(finding)
    director.get_by_label("Put a question").fill("Since when?")
    press(director, "Ask")
    expect(director.get_by_text("Not yet answered.")).to_be_visible()
    head.goto(finding)
    head.get_by_label("Your answer").fill("Since June.")
    press(head, "Answer")
    expect(head.locator(".answer p").first).to_have_text("Since June.")

    follow(head, "Board packs")
    press(head, "Submit for sign-off")
    expect(head.get_by_text("for a second person to sign")).to_be_visible()
    expect(head.get_by_role("button", name="Sign version 1")).to_have_count(0)
    signer.goto(head.url)
    press(signer, "Sign version 1")
    expect(signer.get_by_text("Signed by Chief actuary")).to_be_visible()

    director.goto("/")
    with director.expect_download() as download:
        follow(director, "Board pack (PDF)")
    assert download.value.path().read_bytes().startswith(b"%PDF")
    director.goto(signer.url)
    press(director, "Replay it on the server")
    expect(director.get_by_text("Every run was recomputed, and agrees")).to_be_visible()

    follow(head, "Data")
    upload(head, "2026.csv", out_of_sample(seed=2).write_csv().encode())
    expect(head.locator("h1")).to_have_text("2026.csv")
    follow(head, "Plan")
    follow(head, "Settings, sharing and next year")
    press(head, "Roll forward")
    choose(head, "In place of 2025.csv", "2026.csv")
    press(head, "Run every test")
    follow(head, "Answer and run")
    answer_and_run(head)
    follow(head, "Board summary")
    settled(head)
    expect(head.locator(".thirds")).to_contain_text("from red to green. What differed: the data.")
    follow(head, "Findings")
    expect(head.get_by_role("group", name="Open actions")).to_contain_text("carried over from Year-end 2025")
