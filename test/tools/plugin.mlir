// RUN: env %preload mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(pto-insert-sync,pto-verify-sync)' | FileCheck %s
// RUN: env %preload not mlir-opt %s --load-dialect-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(pto-verify-sync)' 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: env %preload mlir-opt %s --load-dialect-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(pto-lower-to-amdgpu)' | FileCheck %s --check-prefix=LOWERED

// CHECK:      pto.texpands
// CHECK-NEXT: pto.set_flag["PIPE_V", "PIPE_MTE3"
// CHECK-NEXT: pto.wait_flag["PIPE_V", "PIPE_MTE3"
// CHECK-NEXT: pto.tstore
// RACE: error: {{.*}}[sync-race]
// LOWERED: llvm.func @fill

!tile = !pto.tile_buf<vec, 1x256xf32>
!window = !pto.partition_tensor_view<256xf32>

func.func @fill(%z: !pto.ptr<f32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 256 : index
  %view = pto.make_tensor_view %z, shape = [%n], strides = [%c1] : !pto.tensor_view<?xf32>
  %window = pto.partition_view %view, offsets = [%c0], sizes = [%n] : !pto.tensor_view<?xf32> -> !window
  %tile = pto.alloc_tile : !tile
  pto.texpands ins(%value : f32) outs(%tile : !tile)
  pto.tstore ins(%tile : !tile) outs(%window : !window)
  return
}
