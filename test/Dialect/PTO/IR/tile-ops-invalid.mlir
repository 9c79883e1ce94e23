// RUN: pto-opt %s --split-input-file --verify-diagnostics

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @misspelt(%t: !tile) {
  // expected-error @below {{custom op 'pto.texpp' is unknown; did you mean 'pto.texp'?}}
  pto.texpp ins(%t : !tile) outs(%t : !tile)
  return
}

// -----

func.func @misspelt_other_spelling() {
  // expected-error @below {{did you mean 'pto.record_event'?}}
  pto.record_events[<TLOAD>, <TVEC>, <EVENT_ID0>]
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @unsupported(%t: !tile) {
  // expected-error @below {{custom op 'pto.get_buf' is not supported yet}}
  pto.get_buf %t : !tile
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @missing_input(%t: !tile) {
  // expected-error @below {{takes 2 inputs, but has 1}}
  pto.tadd ins(%t : !tile) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @missing_type(%t: !tile) {
  // expected-error @below {{expected 2 types, one for each operand}}
  pto.tadd ins(%t, %t : !tile) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @attribute_of_another_kind(%t: !tile) {
  // expected-error @below {{attribute 'rmode' failed to satisfy constraint}}
  pto.tcvt ins(%t {rmode = "FLOOR"} : !tile) outs(%t : !tile)
  return
}

// -----

!narrow = !pto.tile_buf<vec, 16x64xf16>
!window = !pto.partition_tensor_view<16x64xf32>
func.func @load_converts(%w: !window, %t: !narrow) {
  // expected-error @below {{does not convert here, but goes from 'f32' to 'f16'}}
  pto.tload ins(%w : !window) outs(%t : !narrow)
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x32xf32>
!window = !pto.partition_tensor_view<16x64xf32>
// expected-note @below {{the tile is defined here}}
func.func @load_into_acc(%w: !window, %t: !acc) {
  // expected-error @below {{needs the destination in vec, mat, left, right, bias or scaling, but it is in acc}}
  pto.tload ins(%w : !window) outs(%t : !acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>
// expected-note @below {{the tile is defined here}}
func.func @store_from_left(%w: !window, %t: !left) {
  // expected-error @below {{needs the source in vec, mat or acc, but it is in left}}
  pto.tstore ins(%t : !left) outs(%w : !window)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!mat = !pto.tile_buf<mat, 16x64xf32>
// expected-note @below {{the tile is defined here}}
func.func @move_without_a_path(%m: !mat, %t: !tile) {
  // expected-error @below {{needs the destination of a move from mat in left, right, bias or scaling, but it is in vec}}
  pto.tmov ins(%m : !mat) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
// expected-note @below {{the second input is defined here}}
func.func @small_source(%t: !tile, %h: !half) {
  // expected-error @below {{the second input has 32 valid columns, but the destination has 64 valid columns}}
  pto.tadd ins(%t, %h : !tile, !half) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
// expected-note @below {{the source is defined here}}
func.func @large_source(%t: !tile, %h: !half) {
  // expected-error @below {{the source has 64 valid columns, but the destination has 32 valid columns}}
  pto.tmov ins(%t : !tile) outs(%h : !half)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!narrow = !pto.tile_buf<vec, 16x64xf16>
func.func @mixed_elements(%t: !tile, %h: !narrow) {
  // expected-error @below {{the first input holds 'f16', not 'f32'; convert with pto.tcvt}}
  pto.tmul ins(%h, %t : !narrow, !tile) outs(%t : !tile)
  return
}

// -----

!mat = !pto.tile_buf<mat, 16x64xf32>
// expected-note @below {{the tile is defined here}}
func.func @arithmetic_outside_vec(%t: !mat) {
  // expected-error @below {{needs every tile in vec, but it is in mat}}
  pto.texp ins(%t : !mat) outs(%t : !mat)
  return
}

// -----

!ints = !pto.tile_buf<vec, 16x64xi32>
func.func @exp_of_integers(%t: !ints) {
  // expected-error @below {{needs floats, but has 'i32'}}
  pto.texp ins(%t : !ints) outs(%t : !ints)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @shift_of_floats(%t: !tile) {
  // expected-error @below {{needs integers, but has 'f32'}}
  pto.tshl ins(%t, %t : !tile, !tile) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @integer_scalar_for_floats(%t: !tile, %s: i32) {
  // expected-error @below {{both must be floats, or both integers}}
  pto.tmuls ins(%t, %s : !tile, i32) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!column = !pto.tile_buf<vec, 8x1xf32>
// expected-note @below {{the second input is defined here}}
func.func @short_column(%t: !tile, %c: !column) {
  // expected-error @below {{the second input has 8 valid rows, but the destination has 16}}
  pto.trowexpandsub ins(%t, %c : !tile, !column) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!column = !pto.tile_buf<vec, 8x1xf32>
// expected-note @below {{the source is defined here}}
func.func @reduction_drops_rows(%t: !tile, %c: !column) {
  // expected-error @below {{the source has 16 valid rows, but the destination has 8}}
  pto.trowsum ins(%t : !tile) outs(%c : !column)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
// expected-note @below {{the source is defined here}}
func.func @extract_outside(%t: !tile, %h: !half, %i: index) {
  %n = arith.constant 33 : index
  // expected-error @below {{selects 32 columns from offset 33, but the source has 64}}
  pto.textract ins(%t, %i, %n : !tile, index, index) outs(%h : !half)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
// expected-note @below {{the source is defined here}}
func.func @transpose_keeps_shape(%t: !tile) {
  // expected-error @below {{the source has 64 valid columns, but the destination has 16 valid rows}}
  pto.ttrans ins(%t : !tile) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
// expected-note @below {{the source is defined here}}
func.func @gather_runs_out(%t: !tile) {
  // expected-error @below {{the source has 64 valid columns, but the pattern needs 128}}
  pto.tgather ins(%t, {maskPattern = #pto.mask_pattern<P1010>} : !tile) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!bits = !pto.tile_buf<vec, 16x4xi8>
// expected-note @below {{the mask is defined here}}
func.func @short_mask(%t: !tile, %m: !bits) {
  // expected-error @below {{the mask has 4 valid columns, but one bit for each element needs 8}}
  pto.tcmp ins(%t, %t : !tile, !tile) outs(%m : !bits)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
func.func @element_outside(%t: !tile) {
  %n = arith.constant 1024 : index
  // expected-error @below {{selects element 1024, but the tile has 1024}}
  %x = pto.tgetval ins(%t, %n : !tile, index) outs : f32
  return
}

// -----

!gm = !pto.ptr<f32>
func.func @scalar_of_another_type(%p: !gm, %i: index) {
  // expected-error @below {{reads 'f32', but returns 'f16'}}
  %x = pto.load_scalar %p[%i] : !gm -> f16
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf32>
!right = !pto.tile_buf<right, 64x32xf32>
!acc = !pto.tile_buf<acc, 16x32xf32>
// expected-note @below {{the tile is defined here}}
func.func @factors_exchanged(%a: !left, %b: !right, %c: !acc) {
  // expected-error @below {{needs the left factor in left, but it is in right}}
  pto.tmatmul ins(%b, %a : !right, !left) outs(%c : !acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf32>
!short_right = !pto.tile_buf<right, 32x32xf32>
!acc = !pto.tile_buf<acc, 16x32xf32>
// expected-note @below {{the right factor is defined here}}
func.func @depths_differ(%a: !left, %b: !short_right, %c: !acc) {
  // expected-error @below {{the right factor has 32 valid rows, but the left factor has 64 valid columns}}
  pto.tmatmul ins(%a, %b : !left, !short_right) outs(%c : !acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf32>
!acc = !pto.tile_buf<acc, 16x32xf32>
!right16 = !pto.tile_buf<right, 64x32xf16>
func.func @mixed_factors(%a: !left, %b: !right16, %c: !acc) {
  // expected-error @below {{cannot multiply 'f32' by 'f16'}}
  pto.tmatmul ins(%a, %b : !left, !right16) outs(%c : !acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf32>
!right = !pto.tile_buf<right, 64x32xf32>
!acc16 = !pto.tile_buf<acc, 16x32xf16>
func.func @narrow_accumulator(%a: !left, %b: !right, %c: !acc16) {
  // expected-error @below {{accumulates in f32, but the destination holds 'f16'}}
  pto.tmatmul ins(%a, %b : !left, !right) outs(%c : !acc16)
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x32xf32>
!left4 = !pto.tile_buf<left, 16x64xf4E2M1FN>
!right4 = !pto.tile_buf<right, 64x32xf4E2M1FN>
!left_scale = !pto.tile_buf<scaling, 16x1xf8E8M0FNU>
!right_scale = !pto.tile_buf<scaling, 2x32xf8E8M0FNU>
// expected-note @below {{the left scale is defined here}}
func.func @too_few_scales(%a: !left4, %as: !left_scale, %b: !right4, %bs: !right_scale, %c: !acc) {
  // expected-error @below {{the left scale has 1 valid columns, but one scale for each 32 values along K needs 2}}
  pto.tmatmul.mx ins(%a, %as, %b, %bs : !left4, !left_scale, !right4, !right_scale) outs(%c : !acc)
  return
}

// -----

!tile = !pto.tile_buf<vec, 1x64xf32>
func.func @unknown_property_in_the_generic_form(%t: !tile) {
  // expected-error @below {{it has no attribute 'rmod'}}
  "pto.tcvt"(%t, %t) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>, rmod = 1}> : (!tile, !tile) -> ()
  return
}

// -----

!diagonal = i32
!t = !pto.tile_buf<vec, 8x2xf8E8M0FNU>

func.func @triangle_of_scales(%diagonal: !diagonal, %t: !t) {
  // expected-error @below {{cannot compute with 'f8E8M0FNU'}}
  pto.ttri ins(%diagonal : !diagonal) outs(%t : !t)
  return
}

// -----

!m = !pto.tile_buf<vec, 8x8xi8>
!x = !pto.tile_buf<vec, 8x64xbf16>
!n = i32
!y = !pto.tile_buf<vec, 8x64xbf16>

func.func @select_a_scalar_of_another_kind(%m: !m, %x: !x, %n: !n, %y: !y) {
  // expected-error @below {{has a scalar of type 'i32' for elements of type 'bf16'}}
  pto.tsels ins(%m, %x, %n : !m, !x, !n) outs(%y : !y)
  return
}

// -----

func.func @matrix_on_the_left(%a: !pto.tile_buf<left, 16x16xf16>, %b: !pto.tile_buf<right, 16x1xf16>, %out: !pto.tile_buf<acc, 16x1xf32>) {
  // expected-note @below {{put the vector on the left}}
  // expected-error @below {{needs a left factor of one valid row, but it has 16}}
  pto.tgemv ins(%a, %b : !pto.tile_buf<left, 16x16xf16>, !pto.tile_buf<right, 16x1xf16>)
      outs(%out : !pto.tile_buf<acc, 16x1xf32>)
  return
}

// -----

func.func @positions_are_integers(%a: !pto.tile_buf<vec, 8x32xf32>, %out: !pto.tile_buf<vec, 8x1xf32>) {
  // expected-error @below {{gives 32-bit integers, but the destination holds 'f32'}}
  pto.trowargmax ins(%a : !pto.tile_buf<vec, 8x32xf32>)
      outs(%out : !pto.tile_buf<vec, 8x1xf32>)
  return
}

// -----

func.func @exponential_does_not_narrow(%a: !pto.tile_buf<vec, 8x32xf32>, %b: !pto.tile_buf<vec, 8x1xf32>, %out: !pto.tile_buf<vec, 8x32xf16>) {
  // expected-error @below {{the first input holds 'f32', not 'f16'}}
  pto.trowexpandexpdif ins(%a, %b : !pto.tile_buf<vec, 8x32xf32>, !pto.tile_buf<vec, 8x1xf32>)
      outs(%out : !pto.tile_buf<vec, 8x32xf16>)
  return
}

// -----

func.func @partial_op_of_two_types(%a: !pto.tile_buf<vec, 8x32xf32>, %b: !pto.tile_buf<vec, 8x16xf16>, %out: !pto.tile_buf<vec, 8x32xf32>) {
  // expected-error @below {{the second input holds 'f16', not 'f32'}}
  pto.tpartadd ins(%a, %b : !pto.tile_buf<vec, 8x32xf32>, !pto.tile_buf<vec, 8x16xf16>)
      outs(%out : !pto.tile_buf<vec, 8x32xf32>)
  return
}
