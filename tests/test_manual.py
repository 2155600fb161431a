"""The manual's examples run, and its links lead somewhere."""

import argparse
import json
import re
import shlex
from importlib import import_module

import pytest

from stream_gmm.consumers.cli import COMMANDS
from stream_gmm.detection.alerts import Alert
from support.command import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(*languages, pages=PAGES):
    pattern = rf"^```(?:{'|'.join(languages)})\n(.*?)^```"
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in pages
        for number, block in enumerate(re.findall(pattern, page.read_text(), re.S | re.M))
    ]


def commands_in(block):
    """The arguments of each `stream-gmm` line, without its comment or redirection."""
    lines = re.findall(r"^(?:\$ )?stream-gmm ([^>#\n]*)", block, re.M)
    return list(map(shlex.split, lines))


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code, names)
    assert "engine" in names or "model" in names


def test_every_command_line_has_known_options():
    lines = [line for each in blocks("sh", "console") for line in commands_in(*each.values)]
    assert {name for name, *_ in lines} >= COMMANDS.keys()
    for name, *arguments in lines:
        parser = argparse.ArgumentParser(allow_abbrev=False)
        parser.add_argument("--config")
        import_module(f"stream_gmm.consumers.cli.commands.{name}").add_arguments(parser)
        assert parser.parse_known_args(arguments)[1] == [], (name, arguments)


def test_the_readmes_alert_has_the_published_fields():
    [shown] = blocks("json", pages=PAGES[:1])
    alert = json.loads(*shown.values)
    assert list(alert) == list(Alert.model_validate(alert).model_dump())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
