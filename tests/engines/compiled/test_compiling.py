import os
import subprocess
import sys

import numpy as np
import pytest
from numba import TypingError

from lastiterate.engines.compiled.compiling import kernel

HEADER = "from lastiterate.engines.compiled.compiling import kernel\n"
SCRIPT = """
from lastiterate.report.console import showing_progress
from outer import double
with showing_progress():
    print(double(1))
"""


def test_the_cache_is_reused_and_sees_an_edit_in_another_file(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", SCRIPT]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.stdout.strip(), "compiling" in done.stderr

    inner = HEADER + "@kernel\ndef shift(x): return x + {}\n"
    outer = HEADER + "from inner import shift\n@kernel\ndef double(x): return 2 * shift(x)\n"
    (tmp_path / "outer.py").write_text(outer)
    (tmp_path / "inner.py").write_text(inner.format(1))
    assert [run(), run()] == [("4", True), ("4", False)]
    (tmp_path / "inner.py").write_text(inner.format(2))
    assert run() == ("6", True)


def test_numbas_private_option_still_turns_off_reference_counting():
    def zeros(size):
        return np.zeros(size)

    with pytest.raises(TypingError, match="Only accept returning of array passed"):
        kernel(allocates=False)(zeros)(1)


def test_a_kernel_with_no_source_file_is_compiled_without_a_cache():
    assert kernel(eval("lambda x: x + 1"))(1) == 2
