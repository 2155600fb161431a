"""The package works away from the checkout. Its dependencies are borrowed from this environment."""

import shutil
import subprocess
import sysconfig
import tomllib
import venv
from pathlib import Path

from support.command import ROOT, environment
from support.programs import program

SOURCE = {"stream_gmm": "stream_gmm", "consumers": "stream_gmm.consumers"}


def run(*argv, **options):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert sorted(listed) == sorted(
        ".".join([package, *marker.parent.relative_to(ROOT / folder).parts])
        for folder, package in SOURCE.items()
        for marker in (ROOT / folder).rglob("__init__.py")
    )


def built_wheel(source, pip):
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", source / "dist", source)
    return next((source / "dist").iterdir())


def git_url(source, pip):
    git = [
        program("git"),
        "-C",
        source,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
    ]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--message=test"]):
        run(*git, *step)
    return f"git+{source.as_uri()}"


def install(origin, source, home):
    """Install a copy of the source into a new environment, and give the folder of the package."""
    for folder in SOURCE:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    venv.create(home)
    # A plain path entry does not run the hook that makes this environment's install editable.
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [home / "bin" / "python", "-m", "pip", "--quiet"]
    wanted = origin(source, pip)
    alone = "--no-deps", "--no-build-isolation", "--no-compile", "--ignore-installed"
    run(*pip, "install", *alone, wanted)
    shutil.rmtree(source)
    return packages / "stream_gmm"


def test_the_demo_runs_once_installed_from_a_wheel(tmp_path):
    package = install(built_wheel, tmp_path / "source", home := tmp_path / "venv")
    shown = run(home / "bin" / "stream-gmm", "demo", cwd=tmp_path, env=environment())
    assert "Worst incidents" in shown
    assert list(package.rglob("*.nbi")), "the installed copy was not the one run"


def test_a_git_url_installs_the_same_files_as_a_wheel(tmp_path):
    """Running the demo again would compile every kernel again."""

    def installed(origin):
        package = install(origin, tmp_path / "source", home := tmp_path / origin.__name__)
        assert "demo" in run(home / "bin" / "stream-gmm", "--help")
        files = (path for path in package.rglob("*.*") if path.suffix != ".pyc")
        return {path.relative_to(package): path.read_bytes() for path in files}

    from_git = installed(git_url)
    assert Path("engine.py") in from_git
    assert from_git == installed(built_wheel)
