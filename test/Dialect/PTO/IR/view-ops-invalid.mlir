// RUN: pto-opt %s --split-input-file --verify-diagnostics

!view = !pto.tensor_view<?x?xf32>
!gm = !pto.ptr<f32>
func.func @lists_of_two_lengths(%p: !gm, %i: index) {
  // expected-error @below {{has 2 values in 'shape', but 1 in 'strides'}}
  %v = pto.make_tensor_view %p, shape = [%i, %i], strides = [%i] : !view
  return
}

// -----

!view = !pto.tensor_view<?x?xf32>
!gm = !pto.ptr<f32>
func.func @wrong_rank(%p: !gm, %i: index) {
  // expected-error @below {{needs one value in each list for each of the view's 2 dimensions, but has 1}}
  %v = pto.make_tensor_view %p, shape = [%i], strides = [%i] : !view
  return
}

// -----

!view = !pto.tensor_view<?x?xf32>
!gm = !pto.ptr<f32>
func.func @negative_extent(%p: !gm) {
  %n = arith.constant -4 : index
  // expected-error @below {{has a negative extent, -4}}
  %v = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %n] : !view
  return
}

// -----

!window = !pto.partition_tensor_view<16x64xf32>
!view = !pto.tensor_view<?x?xf32>
func.func @negative_size(%v: !view) {
  %n = arith.constant -4 : index
  // expected-error @below {{has a negative size, -4}}
  %w = pto.partition_view %v, offsets = [%n, %n], sizes = [%n, %n] : !view -> !window
  return
}

// -----

!view = !pto.tensor_view<?x?xf32>
func.func @window_of_another_type(%v: !view, %i: index) {
  // expected-error @below {{makes a window of 'f16' from a view of 'f32'}}
  %w = pto.partition_view %v, offsets = [%i, %i], sizes = [%i, %i] : !view -> !pto.partition_tensor_view<8x8xf16>
  return
}

// -----

!gm = !pto.ptr<f32>
func.func @gm_from_integer(%a: i64) {
  // expected-error @below {{cannot make a gm pointer from an integer}}
  %p = pto.castptr %a : i64 -> !gm
  return
}

// -----

!gm = !pto.ptr<f32>
!ub = !pto.ptr<f32, ub>
func.func @cast_between_spaces(%g: !gm) {
  // expected-error @below {{cannot change a pointer's address space}}
  %p = pto.castptr %g : !gm -> !ub
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @negative_address() {
  %n = arith.constant -32 : i64
  // expected-error @below {{has the address -32}}
  %t = pto.alloc_tile addr = %n : !tile
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @valid_operand_for_fixed_extent(%i: index) {
  // expected-error @below {{has a valid_col operand, but its type fixes that extent at 64}}
  %t = pto.alloc_tile valid_col = %i : !tile
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
// expected-note @below {{the source is defined here}}
func.func @subview_outside(%t: !tile, %i: index) {
  %n = arith.constant 40 : index
  // expected-error @below {{selects 32 columns from offset 40, but the source has 64}}
  %s = pto.subview %t[%i, %n] sizes [16, 32] : !tile -> !half
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
func.func @subview_sizes_and_type(%t: !tile, %i: index) {
  // expected-error @below {{has sizes 8x32, but a result of 16x32}}
  %s = pto.subview %t[%i, %i] sizes [8, 32] : !tile -> !half
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @empty_subset(%t: !tile, %i: index) {
  // expected-error @below {{a tile's extents must be positive}}
  %s = pto.subset %t[%i, %i] sizes [0, 32] : !tile
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
func.func @reshape_changes_size(%t: !tile) {
  // expected-error @below {{cannot turn a tile of 4096 bytes into one of 2048}}
  %r = pto.treshape %t : !tile -> !half
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
!narrow = !pto.tile_buf<vec, 16x64xf16>
func.func @reshape_of_gaps(%t: !tile, %i: index) {
  // expected-note @below {{the subview is defined here}}
  %s = pto.subview %t[%i, %i] sizes [16, 32] : !tile -> !half
  // expected-error @below {{needs a contiguous tile, but has a subview with gaps}}
  %r = pto.treshape %s : !half -> !narrow
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @fixed_valid_shape(%t: !tile, %i: index) {
  // expected-error @below {{needs a tile whose valid shape is ?x?}}
  pto.set_validshape %t, %i, %i : !tile
  return
}

// -----

!mat = !pto.tile_buf<mat, 16x64xf32>
!ub = !pto.ptr<f32, ub>
// expected-note @below {{the tile is defined here}}
func.func @address_of_mat(%t: !mat) {
  // expected-error @below {{needs the tile in vec, but it is in mat}}
  %p = pto.tile_buf_addr %t : !mat -> !ub
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
func.func @slot_of_another_type(%r: !pto.multi_tile_buf<!tile, count=2>, %i: index) {
  // expected-error @below {{must return the ring's tile type}}
  %t = pto.multi_tile_get %r[%i] : !pto.multi_tile_buf<!tile, count=2> -> !half
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @cycle_of_subviews(%i: index) {
  // expected-error @below {{does not dominate this use}}
  %r = pto.treshape %s : !tile -> !tile
  // expected-note @below {{operand defined here}}
  %s = pto.subview %s[%i, %i] sizes [16, 64] : !tile -> !tile
  return
}

// -----

func.func @size_from_a_malformed_constant(%v: !pto.tensor_view<?xf32>) {
  // expected-error @below {{requires attribute 'value'}}
  %n = "arith.constant"() : () -> index
  %w = pto.partition_view %v, offsets = [%n], sizes = [%n] : !pto.tensor_view<?xf32>
  return
}

// -----

!part = !pto.tile_buf<vec, 1x32xf32, valid=1x?>
func.func @constant_subset_has_one_type(%t: !pto.tile_buf<vec, 1x64xf32>) {
  %c0 = arith.constant 0 : index
  // expected-note @below {{prior use here}}
  %part = pto.subset %t[%c0, %c0] sizes [1, 32] : !pto.tile_buf<vec, 1x64xf32>
  // expected-error @below {{expects different type than prior uses}}
  pto.tneg ins(%part : !part) outs(%part : !part)
  return
}
