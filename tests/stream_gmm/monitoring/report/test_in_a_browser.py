import json

import pytest
from playwright.sync_api import sync_playwright

from stream_gmm.consumers.http import Monitor
from stream_gmm.consumers.logs import read_logs
from stream_gmm.consumers.loop import pump
from stream_gmm.engine import Engine
from stream_gmm.settings import Settings
from stream_gmm.simulation import Economy
from support.command import stream_gmm
from support.programs import program

PLAYER = '"><img src=x.png><script>document.title="run"</script>'
BAD_AMOUNT = "<marquee>lots</marquee>"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """An economy, then a bad record and a huge purchase, both holding markup."""
    lines = b"".join(Economy(players=600, days=12).json_lines()).decode().splitlines()
    last = json.loads(lines[-1]) | {"player_id": PLAYER, "country": PLAYER, "currency": "USD"}
    lines += [json.dumps(last | {"event_id": "x", "amount": each}) for each in (BAD_AMOUNT, 987654)]
    path = tmp_path_factory.mktemp("logs") / "sales&amp;refunds.jsonl"
    path.write_text("\n".join(lines))
    return path


def visit(browser, url, width):
    """Open a page, and check what must hold of all: it is inert, whole in itself, and fits."""
    page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}), set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(url)
    assert (requests, errors) == ({url}, [])
    assert page.locator("script, img, marquee").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for series in (
        "#flags g.flags",
        "#amounts g.events",
        "#amounts g.model",
        "#likelihood g.model",
    ):
        assert page.locator(series).first.bounding_box()["width"] > 20
    assert page.locator("#segments tbody tr").count() > 1
    return page


@pytest.fixture(scope="module")
def report(log):
    path = log.with_name("report.html")
    stream_gmm("replay", log, "--label", "label", "--report", path, churn__horizon_days=3)
    return path


@pytest.mark.parametrize("width", [1200, 340])
def test_the_report_opens_offline_and_markup_stays_text(browser, report, log, width):
    page = visit(browser, report.as_uri(), width)
    assert PLAYER in page.locator(".player").all_inner_texts()
    assert BAD_AMOUNT in page.inner_text("#records")
    assert log.name in page.inner_text("header")
    assert "likely to churn within 3 days" in page.inner_text("#headlines")
    assert page.locator("#precision g.model").first.bounding_box()["width"] > 200


@pytest.mark.parametrize("show_players", [False, True])
def test_the_status_page_names_players_and_records_only_when_asked(browser, log, show_players):
    settings = Settings(http={"port": 0}, churn={"horizon_days": 3})
    engine = Engine(settings)
    with Monitor(settings, show_players=show_players) as monitor:
        pump(read_logs([str(log)], settings), engine, [monitor])
        monitor.watch(engine)
        page = visit(browser, f"{monitor.url}/", 340)
        assert page.locator("meta[http-equiv=refresh]").count() == 1
        assert page.locator("#incidents li").count() > 0
        assert (PLAYER in page.locator(".player").all_inner_texts()) == show_players
        for private in ("x.png", "marquee", "987,654 USD</b>", log.suffix):
            assert (private in page.content()) == show_players
        page.close()
