"""Builds code objects from assembly, and runs them on the emulator."""

import tempfile
from pathlib import Path

import harness
import numpy as np

# `k` takes two buffers, `x` and `out`. s2 is the workgroup and v0 the work-item.
KERNEL = """
.amdgcn_target "amdgcn-amd-amdhsa--{chip}"
.text
.globl k
.p2align 8
.type k, @function
k:
{body}
  s_endpgm
.Lend:
.size k, .Lend - k

.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_group_segment_fixed_size {lds}
  .amdhsa_private_segment_fixed_size {scratch}
  .amdhsa_float_denorm_mode_32 {denormals}
  .amdhsa_next_free_vgpr {registers}
  .amdhsa_next_free_sgpr 32
  .amdhsa_accum_offset 64
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .args:
      - {{.name: x, .offset: 0, .size: 8, .value_kind: global_buffer}}
      - {{.name: out, .offset: 8, .size: 8, .value_kind: global_buffer}}
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: {lds}
    .private_segment_fixed_size: {scratch}
    .wavefront_size: 64
    .sgpr_count: 32
    .vgpr_count: {registers}
    .max_flat_workgroup_size: 1024
.end_amdgpu_metadata
"""

# Leaves x in s[4:5], `out` in s[6:7], a descriptor of x's first 1024 bytes in s[8:11], the wave's
# number in s3, and 4 and 16 times the work-item in v1 and v2.
SETUP = """
  s_load_dwordx4 s[4:7], s[0:1], 0
  v_lshlrev_b32 v1, 2, v0
  v_lshlrev_b32 v2, 4, v0
  v_readfirstlane_b32 s3, v0
  s_lshr_b32 s3, s3, 6
  s_waitcnt lgkmcnt(0)
  s_mov_b64 s[8:9], s[4:5]
  s_mov_b32 s10, 1024
  s_mov_b32 s11, 0x27000
"""


def link(source, output, chip="gfx950"):
    """Makes the code object `output` from the text of an assembly file."""
    text, relocatable = output.with_suffix(".s"), output.with_suffix(".o")
    text.write_text(source)
    target = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={chip.split(':')[0]}"]
    target += ["-mattr=-sramecc"] * chip.endswith(":sramecc-")
    harness.tool("llvm-mc", *target, "-filetype=obj", text, "-o", relocatable)
    harness.tool("ld.lld", "-shared", relocatable, "-o", output)
    return output


def assemble(body, output, chip="gfx950", lds=4096, scratch=0, registers=128, denormals=3):
    """In `body`, a semicolon separates instructions."""
    fields = dict(lds=lds, scratch=scratch, registers=registers, denormals=denormals)
    return link(KERNEL.format(chip=chip, body=body.replace(";", "\n"), **fields), output, chip)


def run(body, *flags, x=None, out=None, waves=1, grid=1, counters=False, **kernel):
    """Returns a `harness.Result`. Buffers that are not given have 4096 zero bytes."""
    buffers = [np.zeros(1024, np.uint32) if given is None else given for given in (x, out)]
    with tempfile.TemporaryDirectory() as folder:
        code = assemble(body, Path(folder) / "k.hsaco", **kernel)
        flags += (f"--workgroup={64 * waves}",)
        return harness.run(code, buffers, *flags, grid=grid, counters=counters)


def execute(body, values, **options):
    """Runs `body` with the rows of `values` in v10 and on, and returns what they become."""
    values = np.ascontiguousarray(values).view(np.uint32)
    rows = range(len(values))
    address = "v_add_u32 v3, {}, v1;".format
    loads = "".join(f"{address(256 * i)} global_load_dword v{10 + i}, v3, s[4:5];" for i in rows)
    stores = "".join(f"{address(256 * i)} global_store_dword v3, v{10 + i}, s[6:7];" for i in rows)
    settle = "s_mov_b64 exec, -1; s_waitcnt 0; s_nop 15; s_nop 1"
    text = f"{SETUP};{loads} s_waitcnt vmcnt(0);{body};{settle};{stores}"
    return run(text, x=values, out=np.zeros_like(values), **options)[1]
