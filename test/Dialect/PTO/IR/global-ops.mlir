// RUN: pto-opt %s --split-input-file --verify-diagnostics | pto-opt --split-input-file --mlir-print-local-scope | FileCheck %s

!tile = !pto.tile_buf<vec, 8x64xf32>
!at = !pto.tile_buf<vec, 1x8xi32>
!window = !pto.partition_tensor_view<8x64xf32>

// CHECK-LABEL: @round_trip
// CHECK: %[[EVENT:.*]] = pto.mgather ins(%arg0, %arg1 {axis = 0 : i64, run = 2 : i64} : {{.*}} -> !pto.event
// CHECK: pto.mscatter ins(%arg2, %arg1 {atomic = #pto.atomic<add>, axis = 0 : i64{{.*}} wait(%[[EVENT]])
// CHECK: pto.set_atomic_f32
// CHECK: pto.set_atomic_max
// CHECK: pto.tload ins(%arg0 {row_dims = 1 : i64}
func.func @round_trip(%w: !window, %at: !at, %t: !tile) {
  %loaded = pto.mgather ins(%w, %at : !window, !at) outs(%t : !tile) {axis = 0, run = 2} -> !pto.event
  pto.mscatter ins(%t, %at : !tile, !at) outs(%w : !window) {axis = 0, atomic = #pto.atomic<add>} wait(%loaded)
  pto.set_atomic_f32
  pto.set_atomic_max
  pto.tload ins(%w : !window) outs(%t : !tile) {row_dims = 1}
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xf32>
!at = !pto.tile_buf<vec, 1x8xi16>
!window = !pto.partition_tensor_view<8x64xf32>

func.func @narrow_indices(%w: !window, %at: !at, %t: !tile) {
  // expected-error @below {{needs indices of i32, not 'i16'}}
  pto.mgather ins(%w, %at : !window, !at) outs(%t : !tile) {axis = 0}
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xf32>
!at = !pto.tile_buf<vec, 2x8xi32>
!window = !pto.partition_tensor_view<8x64xf32>

func.func @a_matrix_of_rows(%w: !window, %at: !at, %t: !tile) {
  // expected-error @below {{needs one row or one column of indices, not 2x8}}
  pto.mgather ins(%w, %at : !window, !at) outs(%t : !tile) {axis = 0}
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xf32>
!at = !pto.tile_buf<vec, 1x8xi32>
!window = !pto.partition_tensor_view<8x64xf32>

func.func @no_such_axis(%w: !window, %at: !at, %t: !tile) {
  // expected-error @below {{needs axis 0, for rows, or 1, for columns}}
  pto.mgather ins(%w, %at : !window, !at) outs(%t : !tile) {axis = -1}
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xf32>
!at = !pto.tile_buf<vec, 1x8xi32>
!window = !pto.partition_tensor_view<8x64xf32>

func.func @an_empty_run(%w: !window, %at: !at, %t: !tile) {
  // expected-error @below {{needs a run of 1 to 16777216, not 0}}
  pto.mgather ins(%w, %at : !window, !at) outs(%t : !tile) {axis = 0, run = 0}
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xf32>
!at = !pto.tile_buf<vec, 1x8xi32>
!window = !pto.partition_tensor_view<8x64xf32>

func.func @a_run_of_elements(%w: !window, %at: !at, %t: !tile) {
  // expected-error @below {{has a run, but no axis for it}}
  pto.mgather ins(%w, %at : !window, !at) outs(%t : !tile) {run = 4}
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xf32>
!at = !pto.tile_buf<vec, 1x8xi32>
!window = !pto.partition_tensor_view<8x64xf32>

// expected-note @below {{the tile of indices is defined here}}
func.func @too_few_elements(%w: !window, %at: !at, %t: !tile) {
  // expected-error @below {{the tile of indices}}
  pto.mgather ins(%w, %at : !window, !at) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xf32>
!at = !pto.tile_buf<vec, 1x8xi32>
!window = !pto.partition_tensor_view<2x4x64xf32>

func.func @an_axis_of_three(%w: !window, %at: !at, %t: !tile) {
  // expected-error @below {{needs a window of rank 2 with an axis, not rank 3}}
  pto.mgather ins(%w, %at : !window, !at) outs(%t : !tile) {axis = 0}
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xi8>
!at = !pto.tile_buf<vec, 1x8xi32>
!window = !pto.partition_tensor_view<8x64xi8>

func.func @atomic_bytes(%w: !window, %at: !at, %t: !tile) {
  // expected-error @below {{is atomic only on f32, f16, bf16 and i32, not 'i8'}}
  pto.tstore ins(%t : !tile) outs(%w : !window) {atomic = #pto.atomic<add>}
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xf32>
!at = !pto.tile_buf<vec, 1x8xi32>
!window = !pto.partition_tensor_view<8x64xf32>

func.func @too_many_row_dims(%w: !window, %at: !at, %t: !tile) {
  // expected-error @below {{has row_dims = 3, but its window has rank 2}}
  pto.tload ins(%w : !window) outs(%t : !tile) {row_dims = 3}
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x64xf32>
!window = !pto.partition_tensor_view<?x?x?xf32>

func.func @an_inner_size_at_run_time(%v: !pto.tensor_view<?x?x?xf32>, %t: !tile, %n: index) {
  %w = pto.partition_view %v, offsets = [%n, %n, %n], sizes = [%n, %n, %n] : !pto.tensor_view<?x?x?xf32> -> !window
  // expected-error @below {{needs a constant size in dimension 2}}
  pto.tload ins(%w : !window) outs(%t : !tile) {row_dims = 1}
  return
}
