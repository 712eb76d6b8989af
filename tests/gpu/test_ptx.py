"""Without a card: every test kernel compiles to PTX, and assembles where NVIDIA's ptxas is installed."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEDDLE_BUILD", ROOT / "build"))
CPU_ONLY = (
    *("pipe ", "enqueue_kernel", "user_event", "all_svm_devices", "all_devices"),
    *("reqd_sub_group_size", "cl_khr_subgroups"),
)
BENCHMARKS = sorted((ROOT / "bench/kernels").glob("*.cl"))


def ptx_of(path, *settings):
    return subprocess.check_output([BUILD / "bin/heddle-opt", path, "target=sm_90", "emit=asm", *settings], text=True)


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ptx")
    tested = sorted((BUILD / "test-sources").glob("*.cl"))
    assert len(tested) > 100
    for path in [*tested, *BENCHMARKS, ROOT / "tests/spirv/kernels.cl", ROOT / "apps/fft/fft.cl"]:
        if not any(word in path.read_text() for word in CPU_ONLY):
            given = path.with_suffix(".options")
            options = shlex.split(given.read_text()) if given.exists() else ["-cl-std=CL3.0"]
            output = ["--target", "sm_90", "--emit", "asm", "-o", folder / f"{path.stem}.ptx"]
            subprocess.run([BUILD / "bin/heddle", "compile", path, *output, *options], check=True)
    for path in BENCHMARKS:
        for local in "256", "16,16":
            (folder / f"{path.stem}-{local}.ptx").write_text(ptx_of(path, f"local={local}", "width=4"))
    return sorted(folder.iterdir())


def test_every_kernel_compiles(modules):
    assert all(".entry cl_" in module.read_text() for module in modules)


@pytest.mark.skipif(not shutil.which("ptxas"), reason="ptxas is not installed")
def test_every_kernel_assembles(modules):
    for module in modules:
        subprocess.run(["ptxas", "-O0", "-arch=sm_90", module, "-o", module.with_suffix(".cubin")], check=True)


def test_only_buffers_that_nothing_writes_are_read_through_the_read_only_cache():
    triad = ROOT / "bench/kernels/triad.cl"
    assert ptx_of(triad).count("ld.global.nc") == 2
    assert "ld.global.nc" not in ptx_of(triad, "general=1")


def test_the_work_items_of_a_thread_share_barriers_and_loads():
    one, four = (ptx_of(ROOT / "bench/kernels/gemm_tiled.cl", "local=16,16", f"width={width}") for width in (1, 4))
    assert ".maxntid 64" in four
    assert four.count("bar.sync") == one.count("bar.sync")
    assert four.count("fma.rn") == 4 * one.count("fma.rn")
    assert four.count("ld.shared") < 2 * one.count("ld.shared")


@pytest.mark.parametrize(
    "path, remark",
    [("everyday/by_columns", "warps along dimension 1"), ("kernels/rotate", "warps in tiles"), ("everyday/jacobi", "")],
)
def test_warps_follow_the_accesses(path, remark):
    command = [BUILD / "bin/heddle-opt", ROOT / f"bench/{path}.cl", "target=sm_90", "local=32,8", "emit=remarks"]
    said = subprocess.check_output(command, text=True, stderr=subprocess.STDOUT)
    assert said.strip().partition("local variables")[2].lstrip(", ") == remark


def test_a_narrow_store_never_names_a_register_that_may_hold_a_real(tmp_path):
    source = "kernel void k(global double* in, global uint* out) { *out = (uint)as_ulong(in[0] + in[1]); }"
    (tmp_path / "k.cl").write_text(source)
    assert re.search(r"and\.b64 %low0, %rd\d+, 4294967295;\s+st\.global\.b32\s+\S+, %low0;", ptx_of(tmp_path / "k.cl"))


def test_a_short_private_table_stays_in_registers():
    assert ".local" not in ptx_of(ROOT / "bench/everyday/median.cl", "local=32,8")


def test_bytes_become_floats_without_the_conversion_unit(tmp_path):
    source = "kernel void k(global uchar4* in, global float4* out) { *out = convert_float4(*in); }"
    (tmp_path / "k.cl").write_text(source)
    assert "cvt.rn.f32" not in ptx_of(tmp_path / "k.cl")


def test_code_that_counts_on_warps_keeps_a_thread_for_each_work_item(tmp_path):
    source = "kernel void k(volatile local int* v) { int t = get_local_id(0); v[t] += v[t + 16]; v[t] += v[t + 8]; }"
    (tmp_path / "k.cl").write_text(source)
    assert ".maxntid 256" in ptx_of(tmp_path / "k.cl", "local=256", "width=4")
