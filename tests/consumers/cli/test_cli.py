import subprocess
import sys

import pytest

from stream_gmm.consumers.cli import COMMANDS
from support.command import stream_gmm


def test_help_names_every_command_without_importing_numpy():
    program = "import sys; sys.modules['numpy'] = None\n"
    program += "from stream_gmm.consumers.cli import main; main()"
    shown = subprocess.check_output([sys.executable, "-Pc", program, "--help"], text=True)
    assert all(name in shown for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name):
    assert "--config" in stream_gmm(name, "--help").stdout


@pytest.mark.parametrize("before_command", [True, False])
def test_wrong_settings_exit_with_2_and_name_the_key(tmp_path, before_command):
    (tmp_path / "s.toml").write_text("[http]\nprot = 1")
    option, command = ["--config", tmp_path / "s.toml"], ["snapshots", "list"]
    arguments = option + command if before_command else command + option
    assert "the nearest is http.port" in stream_gmm(*arguments, expect=2).stderr


def test_wrong_usage_exits_with_2():
    assert "invalid choice" in stream_gmm("reply", expect=2).stderr
