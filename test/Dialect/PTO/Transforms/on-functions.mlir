// RUN: split-file %s %t
// RUN: pto-opt %t/kernels.mlir | FileCheck %s --check-prefix=BEFORE
// DEFINE: %{passes} = pto-events-to-flags,pto-insert-sync,pto-remove-redundant-sync,pto-assign-event-ids,pto-verify-sync,pto-verify-memory
// RUN: pto-opt %t/kernels.mlir \
// RUN:   --pass-pipeline='builtin.module(func.func(%{passes}),gpu.module(gpu.func(%{passes})))' | FileCheck %s
// RUN: not pto-opt %t/kernels.mlir --pass-pipeline='builtin.module(gpu.module(pto-verify-sync))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RACE
// RUN: pto-opt %t/calls.mlir --verify-diagnostics --pass-pipeline='builtin.module(func.func(pto-insert-sync))'

// BEFORE-NOT: _flag
// CHECK: func.func @first
// CHECK: pto.wait_flag["PIPE_V", "PIPE_MTE3"
// CHECK: gpu.func @second
// CHECK: pto.wait_flag["PIPE_V", "PIPE_MTE3"
// RACE: error: {{.*}}[sync-race]

//--- kernels.mlir
!tile = !pto.tile_buf<vec, 1x256xf32>
!window = !pto.partition_tensor_view<256xf32>

func.func @first(%window: !window, %value: f32) {
  %tile = pto.alloc_tile : !tile
  %filled = pto.texpands ins(%value : f32) outs(%tile : !tile) -> !pto.event
  pto.tstore ins(%tile : !tile) outs(%window : !window) wait(%filled)
  return
}

gpu.module @kernels {
  gpu.func @second(%window: !window, %value: f32) kernel {
    %tile = pto.alloc_tile : !tile
    pto.texpands ins(%value : f32) outs(%tile : !tile)
    pto.tstore ins(%tile : !tile) outs(%window : !window)
    gpu.return
  }
}

//--- calls.mlir
func.func private @helper() {
  return
}

func.func @kernel() {
  // expected-error @below {{a pass on one function cannot follow the call to @helper; run it on the module, or inline first}}
  func.call @helper() : () -> ()
  return
}
