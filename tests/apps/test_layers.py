"""The check of includes must fail on each kind that points up."""

import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).resolve().parents[2] / ".ci/check-includes"


@pytest.mark.parametrize(
    ("folder", "header", "allowed"),
    [
        ("runtime/commands", "runtime/memory/memory.h", True),
        ("runtime/memory", "runtime/commands/queue.h", False),
        ("runtime/base", "llvm/IR/Module.h", False),
        ("devices/cpu", "devices/cuda/driver.h", False),
        ("compiler/check", "compiler/passes/inline.h", True),
        ("compiler/passes", "compiler/check/check.h", False),
        ("compiler/vectorize/plan", "compiler/vectorize/widen/widen.h", False),
        ("compiler/targets/nvptx", "compiler/vectorize/analysis/shape.h", False),
        ("runtime/base", "../memory/memory.h", False),
        ("runtime/unlisted", "vector", False),
    ],
)
def test_includes_must_point_down(tmp_path, folder, header, allowed):
    (tmp_path / "src" / folder).mkdir(parents=True)
    (tmp_path / "src" / folder / "new.cpp").write_text(f'#include "{header}"\n')
    done = subprocess.run([CHECK, tmp_path], capture_output=True, text=True)
    assert (done.returncode, "new.cpp" in done.stdout) == ((0, False) if allowed else (1, True))
