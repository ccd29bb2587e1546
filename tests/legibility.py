"""Whether a page with still figures can be read: on a phone, on paper and in the dark."""

import io

from PIL import Image

_FAULTS = """() => {
  const faults = [], edge = document.documentElement.clientWidth + 1;
  for (const each of document.querySelectorAll("svg.figure, svg.figure text, td")) {
    const box = each.getBoundingClientRect(), frame = each.closest("svg")?.getBoundingClientRect();
    if (!box.width) continue;
    const name = each.getAttribute("aria-label") ?? each.textContent;
    if (box.right > edge) faults.push(`off the page: ${name}`);
    if (each.tagName != "text") continue;
    if (box.left < frame.left - 2 || box.right > frame.right + 2) faults.push(`cut off: ${name}`);
    const matrix = each.getScreenCTM(), scale = Math.hypot(matrix.a, matrix.b);
    if (parseFloat(getComputedStyle(each).fontSize) * scale < 7) faults.push(`tiny: ${name}`);
  }
  return faults;
}"""
_A4_WIDTH = 718


def layout_faults(browser, path):
    page, faults = browser.new_page(), []
    page.goto(path.as_uri())
    for media, width in ("screen", 360), ("screen", 1280), ("print", _A4_WIDTH):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.locator("svg.figure:visible").count()
        faults += [f"{media} {width}: {fault}" for fault in page.evaluate(_FAULTS)]
    page.close()
    return faults


def least_contrast(browser, path, figure, scheme):
    """Over the figure's texts, the smallest gap in grey levels (of 255) from what is behind."""
    page = browser.new_page(color_scheme=scheme, device_scale_factor=2)
    page.goto(path.as_uri())
    svg = page.locator(f"svg[aria-label^='{figure}']").first
    image = Image.open(io.BytesIO(svg.screenshot())).convert("L")
    boxes = svg.evaluate("""svg => [...svg.querySelectorAll("text")].map(text => {
      const box = text.getBoundingClientRect(), {x, y} = svg.getBoundingClientRect();
      return [box.left - x, box.top - y, box.right - x, box.bottom - y].map(at => 2 * at);
    })""")
    page.close()
    extremes = [image.crop(box).getextrema() for box in boxes]
    return min(high - low for low, high in extremes)
