import subprocess
import sys

CALLER = """
from stream_gmm.columns.compiled import compiled
from .middle import doubled

@compiled
def answer():
    return doubled() + 1
"""
MIDDLE = """
from stream_gmm.columns.compiled import compiled
from .constants import (
    BASE,
)

@compiled
def doubled():
    return 2 * BASE
"""


def test_a_change_two_files_away_is_not_hidden_by_the_cache(tmp_path):
    package = tmp_path / "kernels"
    package.mkdir()
    (package / "caller.py").write_text(CALLER)
    (package / "middle.py").write_text(MIDDLE)

    def answer(base):
        (package / "constants.py").write_text(f"BASE = {base}")
        program = "from kernels.caller import answer; print(answer())"
        return int(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path))

    assert answer(1) == 3
    assert list(package.glob("__pycache__/caller.*.nbi"))
    assert answer(20) == 41


def test_a_full_disk_does_not_stop_a_kernel_that_is_used_for_the_first_time(tmp_path):
    (tmp_path / "kernel.py").write_text(
        MIDDLE.replace("from .constants import", "from math import").replace("BASE", "pi")
    )
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0));"
        "from kernel import doubled; print(round(doubled()))"
    )
    assert int(subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path)) == 6
