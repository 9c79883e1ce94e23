// RUN: pto-opt %s --verify-roundtrip --mlir-print-local-scope | FileCheck %s

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>

// CHECK-LABEL: @reserved_buffers
func.func @reserved_buffers(%g: !pto.ptr<f32>, %t: !tile, %ffts: memref<256xi64>) {
  // CHECK: pto.set_ffts %arg2 : memref<256xi64>
  pto.set_ffts %ffts : memref<256xi64>
  // CHECK: pto.reserve_buffer {auto = true, location = #pto.address_space<vec>, name = "q", size = 2048 : i64} -> i32
  %buf = pto.reserve_buffer{name = "q", size = 2048, location = <vec>, auto = true} -> i32
  // CHECK: pto.import_reserved_buffer {name = "q", peer_func = @consumer} -> i32
  %peer = pto.import_reserved_buffer {name = "q", peer_func = @consumer} -> i32
  // CHECK: pto.aic_initialize_pipe {dir_mask = 1 : i64, id = 1 : i64, slot_size = 512 : i64} (gm_slot_buffer = %arg0 : !pto.ptr<f32>, c2v_consumer_buf = %{{.*}} : i32, v2c_consumer_buf = %{{.*}} : i32)
  pto.aic_initialize_pipe{id = 1, dir_mask = 1, slot_size = 512}(gm_slot_buffer = %g : !pto.ptr<f32>, c2v_consumer_buf = %buf : i32, v2c_consumer_buf = %peer : i32)
  // CHECK: pto.tpush_to_aiv(%arg1 : !pto.tile_buf<vec, 16x64xf32>) {id = 1 : i64, split = 0 : i64}
  pto.tpush_to_aiv(%t : !tile) {id = 1, split = 0}
  // CHECK: pto.tpop_from_aic {split = 1 : i64} -> !pto.tile_buf
  %popped = pto.tpop_from_aic {split = 1} -> !tile
  // CHECK: pto.tfree_from_aic {split = 1 : i64}
  pto.tfree_from_aic {split = 1}
  return
}

// CHECK-LABEL: @tensor_slots
func.func @tensor_slots(%v: !view) {
  // CHECK: pto.aiv_initialize_pipe {nosplit = true} (gm_slot_tensor = %arg0 :
  pto.aiv_initialize_pipe {nosplit = true} (gm_slot_tensor = %v : !view)
  // CHECK: pto.talloc_to_aic {split = 0 : i64} -> !pto.tensor_view
  %slot = pto.talloc_to_aic {split = 0} -> !view
  // CHECK: pto.tfree_from_aiv(%{{.*}} : !pto.tensor_view<?x?xf32>)
  pto.tfree_from_aiv(%slot : !view) {split = 0}
  return
}

// CHECK-LABEL: @handle
func.func @handle(%g: !pto.ptr<f32>, %local: i32, %t: !tile) {
  // CHECK: pto.initialize_l2g2l_pipe {dir_mask = 1 : i64} (%arg0 : !pto.ptr<f32>, %arg1 : i32) -> !pto.pipe
  %h = pto.initialize_l2g2l_pipe {dir_mask = 1} (%g : !pto.ptr<f32>, %local : i32) -> !pto.pipe
  // CHECK: pto.tpush(%arg2, %{{.*}} : !pto.tile_buf<vec, 16x64xf32>, !pto.pipe)
  pto.tpush(%t, %h : !tile, !pto.pipe) {split = 0}
  pto.tpop(%t, %h : !tile, !pto.pipe) {split = 0}
  // CHECK: pto.tfree(%{{.*}} : !pto.pipe)
  pto.tfree(%h : !pto.pipe) {split = 0}
  return
}
