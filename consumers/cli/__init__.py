"""The command line. It imports a command only to run it, so that `--help` is quick."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from stream_gmm.errors import SettingsError, StreamGMMError

from ..sinks.logging import configure_logging, printable

COMMANDS = {
    "demo": "run a simulated month with no broker, and show what was found",
    "run": "read a Kafka topic and publish alerts, until stopped",
    "replay": "run recorded logs through the same engine",
    "console": "serve the pages where analysts investigate incidents and give verdicts",
    "simulate": "write a labelled, seeded stream of player transactions",
    "record": "write a topic to a log that replay reads",
    "init": "print settings worked out from a sample of your events",
    "fit": "fit a mixture to the numeric columns of a file",
    "players": "export segments and churn risk from the newest snapshot",
    "forget": "erase players from the workers, the snapshots and the console",
    "snapshots": "list, show or revert the model's history",
}


def main() -> int:
    """Exit with 0 on success, 2 for wrong usage or settings, and 1 otherwise."""
    # The matrices are small: more threads would spend processor time and gain none.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would fail to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        print("stream-gmm: interrupted", file=sys.stderr)
        return 1
    except (StreamGMMError, OSError) as error:
        for line in str(error).split("\n"):
            print(f"stream-gmm: {printable(line)}", file=sys.stderr)
        return 2 if isinstance(error, SettingsError) else 1
    finally:
        gc.freeze()  # Spares the interpreter a search for garbage on its way out.
    return 0


def _dispatch(argv: Sequence[str]) -> None:
    name = _parser(None).parse_known_args(argv)[0].command
    gc.disable()  # Importing makes many lasting objects and no garbage.
    arguments = _parser(name).parse_args(argv)
    gc.freeze()
    gc.set_threshold(50_000)  # A batch of records is many objects, and they die without help.
    gc.enable()

    from stream_gmm.settings.loading import load_settings

    configure_logging()
    arguments.main(arguments, load_settings(getattr(arguments, "config", None)))


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """A parser that knows all commands' names, and the arguments of the chosen one."""
    parser = argparse.ArgumentParser(
        prog="stream-gmm",
        description="Finds abuse in a game's economy, with a Gaussian mixture learned online.",
        epilog="Any setting can come from the environment, as in STREAM_GMM_KAFKA__TOPIC.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    _add_config_argument(parser)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            add_help=name == chosen,
        )
        if name == chosen:
            module = import_module(f".commands.{name}", __package__)
            module.add_arguments(command)
            _add_config_argument(command)
            command.set_defaults(main=module.main)
    return parser


def _add_config_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", default=argparse.SUPPRESS, help="a settings file"
    )


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"stream-gmm {version('stream-gmm')}")
        parser.exit()
