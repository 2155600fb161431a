import json

import pytest
from playwright.sync_api import expect

from stream_gmm.consumers.http import Monitor
from stream_gmm.consumers.logs import read_logs
from stream_gmm.consumers.loop import pump
from stream_gmm.engine import Engine
from stream_gmm.monitoring.metrics import DaemonStatus
from stream_gmm.settings import Settings
from stream_gmm.simulation import Economy
from support.browser import worst_contrast
from support.command import stream_gmm

PLAYER = '"><img src=x.png><script>document.title="run"</script>'
BAD_AMOUNT = "<marquee>lots</marquee>"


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
    """Open a page, and check what must hold of all: it is whole in itself, legible, and fits."""
    page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}), set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(url)
    assert (requests, errors) == ({url}, [])
    assert page.locator("main script, img, marquee").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for series in (
        "#flags g.flags",
        "#amounts g.events",
        "#amounts g.model",
        "#scores g.model",
    ):
        assert page.locator(series).first.bounding_box()["width"] > 20
    assert worst_contrast(page) >= 4.5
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
    assert page.locator("script, [title]").count() == 0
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
        monitor.show(engine)
        page = visit(browser, f"{monitor.url}/", 340)
        assert page.locator("#incidents li").count() > 0
        assert (PLAYER in page.locator(".player").all_inner_texts()) == show_players
        for private in ("x.png", "marquee", "987,654 USD</b>", log.suffix):
            assert (private in page.content()) == show_players
        page.close()


def test_printing_keeps_the_bars(browser, report):
    page = browser.new_page()
    page.goto(report.as_uri())
    page.emulate_media(media="print")
    for bar in ("#segments progress", ".keys span"):
        expect(page.locator(bar).first).to_have_css("print-color-adjust", "exact")
        expect(page.locator(bar).first).to_be_visible()


def test_the_status_page_keeps_a_selection_can_be_paused_and_says_when_the_process_ends(browser):
    daemon, page = DaemonStatus(not_ready="first trouble"), browser.new_page()
    page.clock.install()

    def update(trouble):
        daemon.not_ready = trouble
        page.evaluate("update()")
        return page.inner_text("#vitals")

    with Monitor(Settings(http={"port": 0}), daemon=daemon) as monitor:
        page.goto(monitor.url)
        daemon.not_ready = "second trouble"
        page.clock.fast_forward(5000)
        expect(page.locator("#vitals")).to_contain_text("Second trouble")

        page.locator("#vitals p").select_text()
        assert "Second trouble" in update("third trouble")
        assert "Second trouble" in page.evaluate("String(getSelection())")
        page.evaluate("getSelection().empty()")
        page.check("#pause")
        assert "Second trouble" in update("third trouble")
        page.uncheck("#pause")
        assert "Third trouble" in update("third trouble")
        expect(page.locator("#ended")).to_be_hidden()

    assert "trouble" not in update("")
    expect(page.locator("#ended")).to_contain_text("The process has ended")
    page.close()
