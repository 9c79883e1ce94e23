; Stock llc still cannot give inline assembly a uniform value that it computed in
; vector registers. If this fails, `legalizeScalarAsmOperands` can go.
; RUN: not llc -O1 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s -o /dev/null 2>&1 | FileCheck %s

; CHECK: illegal VGPR to SGPR copy
define amdgpu_kernel void @k(float %x, float %y) {
  %sum = fadd float %x, %y
  %bits = bitcast float %sum to i32
  %hidden = call i32 asm sideeffect "", "=s,0"(i32 %bits)
  ret void
}
