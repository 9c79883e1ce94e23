# RUN: %python %s
"""Stock llc still gives wrong values. If a test here fails, its workaround can go.

The workarounds are in lib/Target/AMDGPU/Workarounds. Each test computes %r from %a, %b, %c and %d.
"""

import tempfile
import unittest
from pathlib import Path

import assembly
import harness
import numpy as np

KERNEL = """
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  {loads}
  {body}
  %to = getelementptr {type}, ptr addrspace(1) %out, i32 %lane
  store {type} %r, ptr addrspace(1) %to
  ret void
}}
"""
LOAD = """
  %{name}.at = getelementptr [4 x {type}], ptr addrspace(1) %in, i32 %lane, i32 {index}
  %{name} = load {type}, ptr addrspace(1) %{name}.at
"""
TYPES = {"i8": np.int8, "i32": np.int32, "i64": np.int64, "float": np.float32}


class StockLLVM(unittest.TestCase):
    def is_wrong(self, type, inputs, body, right, lane=0):
        loads = "".join(LOAD.format(name=n, type=type, index=i) for i, n in enumerate("abcd"))
        x = np.tile(np.resize(np.array(inputs, TYPES[type]), 4), (64, 1))
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "k.ll"
            source.write_text(KERNEL.format(loads=loads, type=type, body=body.replace(";", "\n")))
            target = ["-O1", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx950"]
            text = harness.tool("llc", source, *target, "-o", "-").stdout
            code = assembly.link(text, source.with_suffix(".hsaco"))
            got = harness.run(code, [x, np.zeros(64, x.dtype)], "--workgroup=64")[1][lane]
        self.assertNotEqual(got.tobytes(), x.dtype.type(right).tobytes(), "LLVM has mended this")

    def test_bitop3_with_a_shared_term(self):
        body = "%o = or i32 %b, %a; %t = xor i32 %o, %a; %u = xor i32 %t, %b; %r = and i32 %u, %t"
        self.is_wrong("i32", [0b1100, 0b1010], body, right=0)

    def test_byte_dot_product_through_a_subtraction(self):
        body = "%p = mul i8 %a, %b; %s = sub i8 %p, %d; %q = mul i8 %c, %d; %r = add i8 %s, %q"
        self.is_wrong("i8", [2, 3, 5, 7], body, right=2 * 3 - 7 + 5 * 7)

    def test_fma_mix_loses_the_sign_of_zero(self):
        body = """%p = fmul float %a, %b; %h = fptrunc float %p to half
                  %i = bitcast half %h to i16; %r = uitofp i16 %i to float"""
        self.is_wrong("float", [-1, 0], body, right=0x8000)

    def test_perm_after_a_signed_shift(self):
        body = "%h = ashr i32 %a, 16; %l = shl i32 %b, 16; %r = or i32 %h, %l"
        self.is_wrong("i32", [-1, 0], body, right=-1)

    def test_ashr_pk_keeps_its_upper_half(self):
        clamp = """%{0}.s = ashr i32 %{0}, 4; %{0}.l = call i32 @llvm.smax(i32 %{0}.s, i32 0)
                   %{0}.u = call i32 @llvm.smin(i32 %{0}.l, i32 255);"""
        body = clamp.format("a") + clamp.format("b")
        body += "%h = shl i32 %b.u, 8; %r = or i32 %a.u, %h"
        self.is_wrong("i32", [-(2**20), 2**20], body, right=0xFF00)

    def test_or_with_a_word_of_ones(self):
        body = """%v = bitcast i64 %a to <2 x i32>; %o = or <2 x i32> %v, <i32 255, i32 -1>
                  %r = bitcast <2 x i32> %o to i64"""
        self.is_wrong("i64", [0], body, right=255 - 2**32)

    def test_chain_of_shifts_and_sums(self):
        body = "%x = add i32 %a, %lane; %s = shl i32 %x, 2; %t0 = add i32 %s, 1001;"
        for n in range(6):
            body += f"%s{n} = shl i32 %t{n}, 1; %t{n + 1} = add i32 %s{n}, %t0;"
        self.is_wrong("i32", [0], body.replace("%t6", "%r"), right=127 * 1005, lane=1)

    def test_select_on_an_ordered_comparison(self):
        body = "%n = fcmp one float %a, 3.5; %r = select i1 %n, float %b, float 3.5"
        self.is_wrong("float", [np.nan, 1], body, right=3.5)

    def test_carry_out_of_a_merged_addition(self):
        body = """%x = trunc i64 %a to i32; %y = trunc i64 %b to i32; %s = add i32 %x, %y
                  %w = zext i32 %s to i64; %h = shl i64 %w, 32; %l = and i64 %c, 4294967295
                  %v = or i64 %h, %l; %e = and i64 %d, 4294967295; %sum = add i64 %v, %e
                  %wraps = icmp ult i64 %sum, %v; %r = zext i1 %wraps to i64"""
        self.is_wrong("i64", [-1, 2, 0, 0], body, right=0)

    def test_subtraction_from_zero(self):
        body = "%n = fsub float 0.0, %a; %r = fmul float %n, %b"
        self.is_wrong("float", [0, 1], body, right=0.0)

    def test_24_bit_product_in_a_64_bit_sum(self):
        body = """%x = and i64 %a, 16777215; %y = and i64 %b, 16777215
                  %p = mul i64 %x, %y; %r = add i64 %p, %c"""
        self.is_wrong("i64", [1 << 24, 1, 0], body, right=0)

    def test_division_of_24_bit_values(self):
        body = "%x = and i32 %a, 16777215; %y = and i32 %b, 16777215; %r = udiv i32 %x, %y"
        self.is_wrong("i32", [16776999, 1000], body, right=16776)

    def test_narrowed_division_of_the_least_value(self):
        for type, narrow, least in [("i32", "i8", -(2**7)), ("i64", "i32", -(2**31))]:
            body = f"""%p = trunc {type} %a to {narrow}; %x = sext {narrow} %p to {type}
                       %q = trunc {type} %b to {narrow}; %y = sext {narrow} %q to {type}
                       %r = sdiv {type} %x, %y"""
            self.is_wrong(type, [least, -1], body, right=-least)


unittest.main()
