"""What stands between a fault of the compiler and the user: `--verify` and the fallback."""

import pytest

ON_CPU = {"CUDA_VISIBLE_DEVICES": "", "HEDDLE_CACHE": "0"}


def run_program(heddle, *options, **environment):
    program = heddle.build / "bin/opencl_1_1_program"
    return heddle.run("exec", "--as-gpu", *options, program, **ON_CPU, **environment)


def test_verify_passes_a_right_program(heddle):
    done = run_program(heddle, "--verify")
    assert (done.returncode, done.stdout) == (0, "0 wrong\n")
    assert "2 launches agree, 0 differ, 0 could not be compared, 1 were not sampled" in done.stderr


def test_verify_names_a_miscompile_though_the_program_succeeds(heddle):
    program = heddle.build / "bin/opencl_1_1_program"
    hide_status = ["sh", "-c", '"$0"; true', program]
    done = heddle.run("exec", "--as-gpu", "--verify", *hide_status, **ON_CPU, HEDDLE_STAGES="miscompile=tidy-item")
    assert done.returncode == 1
    assert "kernel 'square' differs from the reference in argument 0 ('v'): element 0" in done.stderr


@pytest.mark.parametrize(
    ("stage", "remark"),
    [("rivals", "has only one plan"), ("split-vectors", "one work-item at a time"), ("widen", "unoptimised")],
)
def test_a_fault_of_the_compiler_costs_only_speed(heddle, stage, remark):
    done = run_program(heddle, HEDDLE_STAGES=f"crash={stage}", HEDDLE_FALLBACK="1")
    assert (done.returncode, done.stdout) == (0, "0 wrong\n")
    assert remark in done.stderr
    assert run_program(heddle, HEDDLE_STAGES=f"crash={stage}", HEDDLE_FALLBACK="0").returncode == 1
