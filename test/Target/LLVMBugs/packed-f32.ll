; Stock llc still emits the form of packed f32 that gfx950 can get wrong. If this
; fails, `commutePackedF32` can go.
; RUN: llc -O1 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s -o - | FileCheck %s

; CHECK: v_pk_mul_f32 {{.*}} op_sel:[0,1]
define <2 x float> @scale(<2 x float> %x, ptr addrspace(1) %in) {
  %factors = load volatile <2 x float>, ptr addrspace(1) %in
  %second = shufflevector <2 x float> %factors, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %product = fmul <2 x float> %x, %second
  ret <2 x float> %product
}
