"""A triangle as people keep it, to a reserve and a click on a link ratio."""

from playwright.sync_api import expect

from tests.browser.driving import invitation, press, settled, upload
from tests.engine.reserving.published import RAA


def test_a_titled_triangle_gives_macks_reserve_and_a_click_leaves_out_a_link_ratio(server, visit):
    rows = [["RAA general liability"], [], ["Accident year", *range(12, 121, 12)]]
    rows += [[1981 + origin, *amounts[: 10 - origin]] for origin, amounts in enumerate(RAA.cumulative.tolist())]
    page = visit(f"{invitation(server, 'Head of reserving', 'analyst')}?next=/studies/reserve")
    upload(page, "raa.csv", "\n".join(",".join(map(str, row)) for row in rows).encode())
    expect(page.get_by_text("See how it is read")).to_be_visible()
    press(page, "Run the study")
    # Mack (1994) gives 52,135.
    expect(page.get_by_text("The reserve is put at 52,100")).to_be_visible()
    settled(page)

    ratio = page.locator(".chart", has_text="Link ratios:").locator("svg text", has_text="8.76")
    ratio.scroll_into_view_if_needed()
    # Plotly takes a click only where it has already seen the pointer.
    for _ in range(50):
        ratio.hover(force=True)
        page.wait_for_timeout(200)
        if page.locator(".hovertext").count():
            break
    ratio.click(force=True, delay=100)

    expect(page.locator(".live-controls")).to_contain_text("1985, lag 1 to 2")
    expect(page.get_by_text("This is a what-if")).to_be_visible()
    expect(page.get_by_text("The reserve is put at 52,100")).to_have_count(0)
