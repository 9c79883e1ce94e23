// RUN: pto-opt %examples/mxfp4_gemm.mlir --pto-lower-to-amdgpu="chip=gfx950 waves=8 mfma=16" | FileCheck %s --check-prefix=MX --implicit-check-not='= pto'
// MX: llvm.mlir.global {{.*}}addr_space = 3
// MX: llvm.func @mxfp4_gemm(
// MX-SAME: rocdl.kernel
// MX-SAME: rocdl.reqd_work_group_size = array<i32: 512, 1, 1>
// MX-DAG: rocdl.raw.ptr.buffer.load.lds
// MX-DAG: rocdl.sched.barrier
// MX-DAG: mfma.scale.f32.16x16x128.f8f6f4
// MX-DAG: rocdl.permlane16.swap

// RUN: pto-opt %examples/bf16_gemm_bias_relu.mlir --pto-lower-to-amdgpu="chip=gfx942 mfma=16" | FileCheck %s --check-prefix=OLD --implicit-check-not=permlane
// OLD: mfma.f32.16x16x16bf16.1k

// RUN: pto-opt %s --ptogpu-convert-kernels-to-llvm --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: llvm.func @math_needs_no_library
// CHECK-NOT: llvm.call @
// CHECK-NOT: llvm.intr.tanh
// CHECK: llvm.return
func.func @math_needs_no_library(%p: !llvm.ptr<1>, %x: f32) attributes {ptogpu.waves = 1} {
  %e = math.exp %x : f32
  %t = math.tanh %e : f32
  llvm.store %t, %p : f32, !llvm.ptr<1>
  return
}

// -----

func.func @double_precision_math(%x: f64) attributes {ptogpu.waves = 1} {
  // expected-error @below {{'math.sin' op is not supported on 'f64'}}
  %e = math.sin %x : f64
  return
}
