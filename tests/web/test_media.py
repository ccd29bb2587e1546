"""In Chromium: the dashboard and the report on paper, in the dark and on a phone."""

import pytest
from playwright.sync_api import expect

from eurosent.reports.replay import write_report
from tests.web.harness import serving

expect.set_options(timeout=30_000)

# The ratio of WCAG 2, for each text against the nearest background behind it. Paper is white.
LEAST_CONTRAST = """onPaper => {
  const lightness = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((v) => v / 255)
    .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  return Math.min(...[...document.body.querySelectorAll("*")]
    .filter((node) => node.checkVisibility() && node.tagName !== "title"
      && [...node.childNodes].some((child) => child.data?.trim()))
    .map((node) => {
      const style = getComputedStyle(node);
      const ink = lightness(node instanceof SVGElement ? style.fill : style.color);
      const ground = onPaper ? 1.05 : lightness(behind(node));
      return Math.max(ink / ground, ground / ink);
    }));
}"""


@pytest.fixture(params=["dashboard", "report"])
def opened(request, page, shifted, tmp_path):
    """Either page, with an alert unfolded."""
    with serving(shifted) as url:
        if request.param == "report":
            write_report(tmp_path / "r.html", shifted, title="posts", notes=[], model_id="abc")
            url = (tmp_path / "r.html").as_uri()
        page.goto(url)
        page.locator(".alert summary").first.click()
        expect(page.locator("details[open] li").first).to_be_visible()
        yield page


def test_all_of_it_can_be_read_in_the_dark_and_on_paper(opened):
    opened.emulate_media(color_scheme="dark")
    assert opened.evaluate(LEAST_CONTRAST, False) >= 4.5
    opened.emulate_media(media="print")
    assert opened.evaluate(LEAST_CONTRAST, True) >= 4.5


def test_the_printed_chart_runs_to_its_last_day(opened):
    # Printing lays the page out anew, at the paper's width, and runs no script after that.
    opened.emulate_media(media="print")
    overhang = opened.evaluate(
        """() => {
          document.body.style.width = "700px";
          const right = (part) => document.querySelector(part).getBoundingClientRect().right;
          return right("#chart path.line") - right("#chart");
        }"""
    )
    assert -30 < overhang <= 0
    opened.evaluate("""() => {
      document.body.style.width = "";
      addEventListener("beforeprint", () => {
        window.printed = byId("chart").firstChild.getAttribute("width");
      });
    }""")
    assert opened.pdf(format="A4").startswith(b"%PDF")
    assert int(opened.evaluate("printed")) <= 700


def test_nothing_overflows_a_phone(opened):
    for width in 390, 320:
        opened.set_viewport_size({"width": width, "height": 800})
        expect(opened.locator("#chart > svg")).to_have_attribute("width", str(width - 50))
        assert opened.evaluate("document.documentElement.scrollWidth") == width
        cut_off = "cards => cards.filter((card) => card.scrollWidth > card.clientWidth).length"
        assert opened.eval_on_selector_all(".card", cut_off) == 0
