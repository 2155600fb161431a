"""A real browser, and checks that hold for every page."""

import pytest
from playwright.sync_api import expect, sync_playwright

from support.programs import program

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]

_WORST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
  const luminance = (colour) => [0.2126, 0.7152, 0.0722]
    .reduce((sum, weight, i) => sum + weight * linear(channels(colour)[i]), 0);
  const ground = (node) => {
    const colour = node ? getComputedStyle(node).backgroundColor : "rgb(255, 255, 255)";
    return channels(colour)[3] === 0 ? ground(node.parentElement) : colour;
  };
  const hasText = (node) => [...node.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  const texts = [...document.body.querySelectorAll("*")].filter(hasText);
  return Math.min(...texts.filter((node) => node.checkVisibility()).map((node) => {
    const style = getComputedStyle(node), ink = node.ownerSVGElement ? style.fill : style.color;
    const pair = [ink, ground(node)].map((colour) => luminance(colour) + 0.05);
    return Math.max(...pair) / Math.min(...pair);
  }));
}"""


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def worst_contrast(page):
    """The lowest WCAG contrast ratio of any visible text."""
    return page.evaluate(_WORST_CONTRAST)
