// These open, and are refused by verifying, compiling and running alike.

// RUN: pto-opt %s --split-input-file -o /dev/null
// RUN: pto-opt %s --split-input-file --pto-verify-sync --verify-diagnostics -o /dev/null
// RUN: pto-opt %s --split-input-file --pto-prepare-kernels --verify-diagnostics -o /dev/null

!tile = !pto.tile_buf<vec, 1x64xf32>
func.func @misspelt_attribute() {
  %t = pto.alloc_tile : !tile
  // expected-error @below {{has no attribute 'rmod'; did you mean 'rmode'?}}
  pto.tcvt ins(%t {rmod = #pto.round_mode<FLOOR>} : !tile) outs(%t : !tile)
  return
}

// -----

func.func @unknown_attribute_of_a_loop(%n: index) {
  // expected-error @below {{has no attribute 'unroll'}}
  scf.for %i = %n to %n step %n {
  } {unroll = 2}
  return
}

// -----

func.func @prefixed_attributes_are_carried() attributes {pto.entry, front.note = 1} {
  %t = pto.alloc_tile {pto.line = 3} : !pto.tile_buf<vec, 1x64xf32>
  return
}

// -----

func.func @sine_of_f64(%x: f64) {
  // expected-error @below {{'math.sin' op is not supported on f64}}
  %y = math.sin %x : f64
  return
}

// -----

func.func @math_on_vectors() {
  %x = arith.constant dense<1.0> : vector<2xf32>
  // expected-error @below {{'math.exp' op is not supported on vector<2xf32>}}
  %y = math.exp %x : vector<2xf32>
  return
}

// -----

func.func @boxed_view(%x: !pto.ptr<ui8>, %n: index) {
  // expected-error @below {{has the layout mx_a_zz}}
  %v = pto.make_tensor_view %x, shape = [%n, %n], strides = [%n, %n]
      {layout = #pto.layout<mx_a_zz>} : !pto.tensor_view<?x?xui8>
  return
}

// -----

func.func @view_of_one_column_of_boxes(%x: !pto.ptr<f16>, %n: index) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %v = pto.make_tensor_view %x, shape = [%n, %c16], strides = [%c16, %c1]
      {layout = #pto.layout<nz>} : !pto.tensor_view<?x?xf16>
  return
}

// -----

!boxed = !pto.tile_buf<mat, 32x64xf16, blayout=col_major, slayout=row_major>
func.func @reshape_of_boxes() {
  %t = pto.alloc_tile : !boxed
  // expected-error @below {{gives a boxed tile's bytes another arrangement}}
  %u = pto.treshape %t : !boxed
      -> !pto.tile_buf<mat, 64x32xf16, blayout=col_major, slayout=row_major>
  return
}

// -----

!boxed = !pto.tile_buf<mat, 32x64xf16, blayout=col_major, slayout=row_major>
func.func @reshape_of_boxes_that_transposes() {
  %t = pto.alloc_tile : !boxed
  %u = pto.treshape %t : !boxed -> !pto.tile_buf<mat, 64x32xf16, slayout=col_major>
  return
}

// -----

!boxed = !pto.tile_buf<vec, 32x64xf16, slayout=row_major>
func.func @pointer_into_boxes() {
  %t = pto.alloc_tile : !boxed
  // expected-error @below {{reaches a boxed tile's elements by their place in memory}}
  %p = pto.tile_buf_addr %t : !boxed -> !pto.ptr<f16, ub>
  return
}

// -----

!boxed = !pto.tile_buf<vec, 32x64xf16, slayout=row_major>
!plain = !pto.tile_buf<vec, 32x64xf16>
func.func @boxes_read_as_rows(%x: f16) {
  %zero = arith.constant 0 : i64
  %boxed = pto.alloc_tile addr = %zero : !boxed
  %plain = pto.alloc_tile addr = %zero : !plain
  %out = pto.alloc_tile : !plain
  pto.texpands ins(%x : f16) outs(%boxed : !boxed)
  // expected-error @below {{reads an address that is written only in another arrangement}}
  pto.tneg ins(%plain : !plain) outs(%out : !plain)
  return
}

// -----

!boxed = !pto.tile_buf<vec, 32x64xf16, slayout=row_major>
!band = !pto.tile_buf<vec, 16x64xf16, slayout=row_major>
!plain = !pto.tile_buf<vec, 16x64xf16>
func.func @address_reused_and_a_band_of_boxes(%x: f16) {
  %zero = arith.constant 0 : i64
  %half = arith.constant 2048 : i64
  %boxed = pto.alloc_tile addr = %zero : !boxed
  %band = pto.alloc_tile addr = %half : !band
  %plain = pto.alloc_tile addr = %zero : !plain
  pto.texpands ins(%x : f16) outs(%boxed : !boxed)
  pto.tneg ins(%band : !band) outs(%plain : !plain)
  pto.tneg ins(%plain : !plain) outs(%plain : !plain)
  return
}
