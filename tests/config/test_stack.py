"""What can be known of the Compose stack without a Docker engine."""

import json
import os
import re
import shlex
import subprocess
from base64 import b64encode
from pathlib import Path
from urllib.request import Request

import pytest
import yaml

from stream_gmm.settings import Settings
from support.command import COMMAND, ROOT, environment, free_port, stream_gmm
from support.http import get
from support.programs import program

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def test_images_are_pinned_and_nothing_runs_as_root():
    for service in SERVICES.values():
        image = service.get("image") or re.search(r"^FROM (\S+)", DOCKERFILE, re.M)[1]
        user = service.get("user") or re.findall(r"^USER (\S+)", DOCKERFILE, re.M)[-1]
        assert re.search(r":v?\d+\.\d+\.\d+", image)
        assert user not in ("root", "0")


def test_every_server_is_published_on_loopback_only_and_has_a_health_check():
    servers = [service for service in SERVICES.values() if "ports" in service]
    assert len(servers) == 6
    for service in servers:
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        assert service["healthcheck"]["test"]


def test_the_one_broker_needs_no_replicas_for_groups_or_transactions():
    needs = ["OFFSETS_TOPIC_REPLICATION_FACTOR", "TRANSACTION_STATE_LOG_REPLICATION_FACTOR"]
    for name in (*needs, "TRANSACTION_STATE_LOG_MIN_ISR"):
        assert SERVICES["kafka"]["environment"][f"KAFKA_{name}"] == 1


def test_every_mounted_path_exists():
    mounts = [mount for service in SERVICES.values() for mount in service.get("volumes", [])]
    paths = [ROOT / mount.split(":")[0] for mount in mounts if mount.startswith(".")]
    assert paths and all(path.is_dir() for path in paths)


def test_the_services_agree_with_the_default_settings():
    settings = Settings()
    config = yaml.safe_load((ROOT / "config/prometheus/prometheus.yml").read_text())
    (discovery,) = config["scrape_configs"][0]["dns_sd_configs"]
    (daemon,) = (SERVICES[name] for name in discovery["names"])
    home = re.search(r"^WORKDIR (\S+)", DOCKERFILE, re.M)[1]

    assert discovery["port"] == settings.http.port
    assert daemon["ports"] == [f"127.0.0.1::{settings.http.port}"]  # A fixed port cannot scale.
    assert daemon["volumes"] == [f"snapshots:{home}/{settings.snapshots.directory}"]
    assert f"--topic {settings.kafka.topic} " in SERVICES["topic"]["command"]


def test_the_consoles_command_makes_a_password_that_lasts_and_signs_in(tmp_path):
    service = SERVICES["console"]
    assert service["ports"] == ["127.0.0.1:{0}:{0}".format(Settings().console.port)]
    (tmp_path / "console").mkdir()
    variables = environment(
        console__port=0,
        console__store=re.search(r"CONSOLE__STORE=(\S+)", DOCKERFILE)[1],
        kafka__bootstrap_servers=f"127.0.0.1:{free_port()}",
    )
    variables["PATH"] = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
    command, passwords = [*service["entrypoint"], service["command"][0].replace("$$", "$")], set()
    for _ in range(2):
        with subprocess.Popen(
            command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE
        ) as shell:
            try:
                url = re.search(rb"http://\S+", shell.stdout.readline())[0].decode()
                passwords.add(password := (tmp_path / "console/password").read_text().strip())
                signed = {"Authorization": b"Basic " + b64encode(f"analyst:{password}".encode())}
                assert [get(each)[0] for each in (url, Request(url, headers=signed))] == [401, 200]
            finally:
                shell.terminate()
    assert len(passwords) == 1


def test_the_simulator_knows_the_options_that_it_is_given():
    usage = stream_gmm("simulate", "--help").stdout
    command, *words = shlex.split(SERVICES["simulator"]["command"])
    assert command == "simulate"
    assert all(word in usage for word in words if word.startswith("--"))


@pytest.mark.parametrize(
    "command",
    [
        "promtool check config config/prometheus/prometheus.yml",
        "amtool check-config config/alertmanager/alertmanager.yml",
    ],
)
def test_the_shipped_files_are_valid(command):
    name, *arguments = command.split()
    result = subprocess.run([program(name), *arguments], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_dashboard_has_no_panel_on_top_of_another():
    panels = json.loads((ROOT / "config/grafana/dashboards/stream-gmm.json").read_text())["panels"]
    cells = [
        (at["x"] + x, at["y"] + y)
        for at in (panel["gridPos"] for panel in panels)
        for x in range(at["w"])
        for y in range(at["h"])
    ]
    assert len(set(cells)) == len(cells)
    assert len({panel["id"] for panel in panels}) == len(panels)
