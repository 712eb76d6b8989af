"""Without a card: every test kernel compiles to PTX, and assembles where NVIDIA's ptxas is installed."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from ptx_flow import has_only_reducible_loops

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEDDLE_BUILD", ROOT / "build"))
CPU_ONLY = (
    *("pipe ", "enqueue_kernel", "user_event", "all_svm_devices", "all_devices"),
    *("reqd_sub_group_size", "intel_sub_group"),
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
    assert said.strip().splitlines()[0].partition("local variables")[2].lstrip(", ") == remark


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


@pytest.fixture
def compiled(tmp_path):
    """PTX for some source, which must assemble."""

    def make(source, *settings):
        (tmp_path / "k.cl").write_text(source)
        (tmp_path / "k.ptx").write_text(ptx := ptx_of(tmp_path / "k.cl", *settings))
        if shutil.which("ptxas"):
            subprocess.run(["ptxas", "-O0", "-arch=sm_90", tmp_path / "k.ptx", "-o", tmp_path / "k.cubin"], check=True)
        return ptx

    return make


CL3 = "options=-cl-std=CL3.0"


@pytest.mark.parametrize(
    "body, diverges",
    [
        ("for (int i = 0; i < *v; i++) v[id] += sub_group_reduce_add(i);", False),
        ("for (int i = 0; i < n; i++) v[id] += sub_group_shuffle(i + id, 1);", False),
        ("if (id % 3) v[id] = sub_group_shuffle(id, 1); *v = 1;", True),
        ("if (id % 3) v[id] = sub_group_shuffle(id, 1); else *v = sub_group_ballot(n).x;", True),
        ("while (n--) if (v[id]++ == n) { v[id] = sub_group_shuffle(id, 1); return; } *v = 1;", True),
    ],
)
def test_sub_group_functions_name_their_members(compiled, body, diverges):
    ptx = compiled(f"kernel void k(global int* v, int n) {{ int id = get_global_id(0); {body} }}", CL3, "local=64")
    assert "activemask" not in ptx
    assert ("vote.sync" in ptx) == diverges


def test_a_barrier_of_device_scope_has_fences_on_both_sides(compiled):
    ptx = compiled("kernel void k() { work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device); }", CL3)
    assert re.search(r"fence\S*\.gpu;\s+bar\.sync\s+0;\s+fence\S*\.gpu;", ptx)


def test_a_constant_may_hold_a_null_pointer(compiled):
    source = "constant struct { global int* p; } t[2] = {NULL}; kernel void k(global int* v) { *v = !t[*v].p; }"
    assert ".entry" in compiled(source, CL3)


def test_a_large_private_array_stays_off_the_stack(compiled):
    assert ".local" not in compiled("kernel void k(global int* v) { int a[1 << 17]; a[v[0]] = 1; *v = a[v[1]]; }")


def test_inline_ptx_keeps_its_registers_and_its_warp(compiled):
    source = """kernel void k(global float* v) {
        asm("{ .reg .u32 %own; mov.u32 %own, %laneid; add.u32 %own, %own, %%tid.y;"
            " cvt.rn.f32.u32 %0, %own; }" : "=f"(v[get_global_id(0)]));
    }"""
    ptx = compiled(source, "local=16,16", "width=4")
    assert re.search(r"%laneid; add\.u32 %own, %own, %r\d+;", ptx)
    assert ".maxntid 256" in ptx


def test_a_narrow_operand_of_inline_ptx_loses_its_upper_bits(compiled):
    source = 'kernel void k(global int* v, int n) { asm("not.b32 %0, %1;" : "=r"(*v) : "r"((uchar)(n * n))); }'
    assert re.search(r"and\.b32\s+(%r\d+), %r\d+, 255;[^;]*not\.b32 %r\d+, \1;", compiled(source))


def test_nvidias_options_are_checked_and_honoured(compiled):
    assert ".maxnreg 40" in compiled("kernel void k() {}", "local=64", "options=-cl-nv-maxrregcount=40 -DX")
    with pytest.raises(subprocess.CalledProcessError):
        compiled("kernel void k() {}", "options=-cl-nv-maxrregcount=many")


def test_only_source_with_no_standard_given_may_use_generic_pointers(compiled):
    source = "const int t[] = {1, 2}; int f(int* p) { return t[*p]; } kernel void k(global int* v) { *v = f(v); }"
    assert compiled(source, "kernel=k").count(".entry") == 1
    with pytest.raises(subprocess.CalledProcessError):
        compiled(source, "options=-cl-std=CL1.2")


@pytest.mark.parametrize(
    "name, options, fetches", [("blur", "", 25), ("enlarge", "", 0), ("enlarge", "-cl-fast-relaxed-math", 1)]
)
def test_textures_filter_only_for_fast_math(compiled, name, options, fetches):
    rgba_with_textures = "fix=0,0x90B510D2"
    source = (ROOT / f"bench/everyday/image_{name}.cl").read_text()
    assert compiled(source, rgba_with_textures, f"options={options}").count("tex.2d") == fetches


@pytest.mark.parametrize("use, threads", [("", 256), ("*v = id;", 64)])
def test_an_unused_local_id_leaves_the_groups_to_the_device(compiled, use, threads):
    source = f"void f(global int* v, int id) {{ {use} }} kernel void k(global int* v) {{ f(v, get_local_id(0)); }}"
    assert f".maxntid {threads}" in compiled(source, "local=256", "width=4")


def test_chasing_indices_through_large_local_tables_gets_sparse_warps(compiled):
    source = """kernel void k(global int* v) {
        local int t[16][1024];
        local int* own = t[get_local_id(0)];
        own[v[0]] = v[1];
        v[get_global_id(0)] = own[own[v[2]]];
    }"""
    assert ".maxntid 64" in compiled(source, "local=16")
    assert ".maxntid 16" in compiled(source.replace("own[own[v[2]]]", "own[v[2]]"), "local=16")


def test_a_hash_adds_by_multiplying_unless_the_plan_is_plain():
    path, plain = ROOT / "bench/kernels/hash.cl", "fix=0xFFFFFFFF,16"
    assert ptx_of(path).count("mad.lo.u32") > 400
    assert "mad.lo.u32" not in ptx_of(path, plain)


def test_the_back_end_gives_no_loop_a_second_entrance(compiled, modules):
    source = """kernel void k(global int* v, int n) {
        int id = get_global_id(0), a = id, b = n;
        for (int i = 0; i < n; i++) {
            int left = id % 3;
            if (n != get_group_id(0)) goto middle;
            do { a += (id + i) * a; middle: b += id - i; } while (left--);
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
        v[id] = a ^ b;
    }"""
    assert not has_only_reducible_loops("{\n\t@%p1 bra $L2;\n$L1:\n$L2:\n\t@%p2 bra $L1;\n\tret;\n}")
    assert has_only_reducible_loops(compiled(source, "local=64"))
    assert [module.name for module in modules if not has_only_reducible_loops(module.read_text())] == []


def test_work_items_share_texels_also_between_long_arithmetic():
    path = ROOT / "bench/everyday/image_bilateral.cl"
    ptx = ptx_of(path, "local=32,8", "global=4096,4096", "width=2", "fix=0,0x90B010DE", "fix=2,3")
    assert ptx.count("ex2.approx") == 2 * 49
    assert ptx.count("tex.2d") < 60
