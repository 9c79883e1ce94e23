// RUN: pto-opt %s --split-input-file --verify-diagnostics | pto-opt --split-input-file --mlir-print-local-scope | FileCheck %s

!x = !pto.tile_buf<vec, 8x64xbf16>
!q = !pto.tile_buf<vec, 8x32x!pto.f4E2M1x2>
!s = !pto.tile_buf<vec, 8x32xf8E8M0FNU, valid=8x2>

// CHECK-LABEL: @round_trip
// CHECK: %[[EVENT:.*]] = pto.tquant.mx ins(%arg0 : {{.*}}) outs(%arg1, %arg2 : {{.*}}) wait(%arg3) -> !pto.event
// CHECK: pto.tdequant.mx ins(%arg1, %arg2 : {{.*}}) outs(%arg0 : {{.*}}) wait(%[[EVENT]])
func.func @round_trip(%x: !x, %q: !q, %s: !s, %loaded: !pto.event) {
  %done = pto.tquant.mx ins(%x : !x) outs(%q, %s : !q, !s) wait(%loaded) -> !pto.event
  pto.tdequant.mx ins(%q, %s : !q, !s) outs(%x : !x) wait(%done)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xbf16>
!q = !pto.tile_buf<vec, 8x32x!pto.f4E2M1x2>

func.func @scales_are_a_destination(%x: !x, %q: !q) {
  // expected-error @below {{takes 2 destinations}}
  pto.tquant.mx ins(%x : !x) outs(%q : !q)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xi16>
!q = !pto.tile_buf<vec, 8x32x!pto.f4E2M1x2>
!s = !pto.tile_buf<vec, 8x2xf8E8M0FNU>

func.func @source_of_integers(%x: !x, %q: !q, %s: !s) {
  // expected-error @below {{needs the source to hold f32, f16 or bf16, but it holds 'i16'}}
  pto.tquant.mx ins(%x : !x) outs(%q, %s : !q, !s)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xbf16>
!q = !pto.tile_buf<vec, 8x64xf8E4M3FNUZ>
!s = !pto.tile_buf<vec, 8x2xf8E8M0FNU>

func.func @elements_of_another_format(%x: !x, %q: !q, %s: !s) {
  // expected-error @below {{needs elements of !pto.f4E2M1x2, f8E4M3FN or f8E5M2, but has 'f8E4M3FNUZ'}}
  pto.tquant.mx ins(%x : !x) outs(%q, %s : !q, !s)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xbf16>
!q = !pto.tile_buf<vec, 8x32x!pto.f4E2M1x2>
!s = !pto.tile_buf<vec, 8x2xf32>

func.func @scales_of_floats(%x: !x, %q: !q, %s: !s) {
  // expected-error @below {{needs scales of f8E8M0FNU or bytes, but has 'f32'}}
  pto.tquant.mx ins(%x : !x) outs(%q, %s : !q, !s)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x48xbf16>
!q = !pto.tile_buf<vec, 8x32x!pto.f4E2M1x2>
!s = !pto.tile_buf<vec, 8x2xf8E8M0FNU>

func.func @half_a_block(%x: !x, %q: !q, %s: !s) {
  // expected-error @below {{needs whole blocks of 32 values, but the source has 48 columns}}
  pto.tquant.mx ins(%x : !x) outs(%q, %s : !q, !s)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xbf16>
!q = !pto.tile_buf<vec, 8x64x!pto.f4E2M1x2>
!s = !pto.tile_buf<vec, 8x2xf8E8M0FNU>

func.func @a_byte_for_each_nibble(%x: !x, %q: !q, %s: !s) {
  // expected-error @below {{the tile of elements has 64 valid columns, but one for each 2 values of the source makes only 32}}
  pto.tquant.mx ins(%x : !x) outs(%q, %s : !q, !s)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xbf16>
!q = !pto.tile_buf<vec, 8x32x!pto.f4E2M1x2>
!s = !pto.tile_buf<vec, 8x1xf8E8M0FNU>

// expected-note @below {{the tile of scales is defined here}}
func.func @too_few_scales(%x: !x, %q: !q, %s: !s) {
  // expected-error @below {{the tile of scales has 1 valid columns, but one for each 32 values needs 2}}
  pto.tquant.mx ins(%x : !x) outs(%q, %s : !q, !s)
  return
}

// -----

!x = !pto.tile_buf<vec, 8x64xbf16>
!q = !pto.tile_buf<vec, 8x32x!pto.f4E2M1x2>
!s = !pto.tile_buf<vec, 16x2xf8E8M0FNU>

// expected-note @below {{the source is defined here}}
func.func @other_rows(%x: !x, %q: !q, %s: !s) {
  // expected-error @below {{the source has 8 valid rows, but the tile of scales has 16 valid rows}}
  pto.tquant.mx ins(%x : !x) outs(%q, %s : !q, !s)
  return
}

// -----

!q = !pto.tile_buf<vec, 8x32x!pto.f4E2M1x2>
!s = !pto.tile_buf<vec, 8x2xf8E8M0FNU>
!x = !pto.tile_buf<acc, 8x64xf32>

// expected-note @below {{the tile is defined here}}
func.func @into_an_accumulator(%q: !q, %s: !s, %x: !x) {
  // expected-error @below {{needs the destination in vec, left or right, but it is in acc}}
  pto.tdequant.mx ins(%q, %s : !q, !s) outs(%x : !x)
  return
}

// -----

!q = !pto.tile_buf<vec, 8x32x!pto.f4E2M1x2>
!s = !pto.tile_buf<scaling, 8x2xf8E8M0FNU>
!x = !pto.tile_buf<vec, 8x64xbf16>

// expected-note @below {{the tile is defined here}}
func.func @from_a_scaling_tile(%q: !q, %s: !s, %x: !x) {
  // expected-error @below {{needs the tile of scales in vec or mat, but it is in scaling}}
  pto.tdequant.mx ins(%q, %s : !q, !s) outs(%x : !x)
  return
}

// -----

!q = !pto.tile_buf<mat, 64x32x!pto.f4E2M1x2>
!s = !pto.tile_buf<mat, 64x2xf8E8M0FNU>
!x = !pto.tile_buf<right, 64x64xbf16>

func.func @blocks_of_a_right_tile_run_down(%q: !q, %s: !s, %x: !x) {
  // expected-error @below {{the tile of elements has 64 valid rows, but one for each 2 values of the destination makes only 32}}
  pto.tdequant.mx ins(%q, %s : !q, !s) outs(%x : !x)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xi32>
!s = !pto.tile_buf<vec, 8x1xi32>
!c = !pto.tile_buf<vec, 8x8xi32>
!d = !pto.tile_buf<vec, 8x8xi32>

func.func @fma_of_integers(%a: !a, %s: !s, %c: !c, %d: !d) {
  // expected-error @below {{needs floats, but has 'i32'}}
  pto.trowexpandfma ins(%a, %s, %c : !a, !s, !c) outs(%d : !d)
  return
}

// -----

!a = !pto.tile_buf<vec, 8x8xf32>
!s = !pto.tile_buf<vec, 1x8xf32>
!c = !pto.tile_buf<vec, 8x8xf32>
!d = !pto.tile_buf<vec, 8x8xf32>

// expected-note @below {{the tile of factors is defined here}}
func.func @a_factor_for_each_row(%a: !a, %s: !s, %c: !c, %d: !d) {
  // expected-error @below {{the tile of factors has 1 valid rows, but the destination has 8 valid rows}}
  pto.trowexpandfma ins(%a, %s, %c : !a, !s, !c) outs(%d : !d)
  return
}
