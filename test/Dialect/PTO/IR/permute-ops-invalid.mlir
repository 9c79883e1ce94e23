// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @pattern_and_indices(%a: !pto.tile_buf<vec, 1x64xf32>, %b: !pto.tile_buf<vec, 1x64xi32>, %out: !pto.tile_buf<vec, 1x64xf32>) {
  // expected-error @below {{takes a pattern or indices, but not both}}
  pto.tgather ins(%a, %b {maskPattern = #pto.mask_pattern<P0101>} : !pto.tile_buf<vec, 1x64xf32>, !pto.tile_buf<vec, 1x64xi32>)
      outs(%out : !pto.tile_buf<vec, 1x64xf32>)
  return
}

// -----

func.func @float_indices(%a: !pto.tile_buf<vec, 1x64xf32>, %b: !pto.tile_buf<vec, 1x64xf32>, %out: !pto.tile_buf<vec, 1x64xf32>) {
  // expected-error @below {{needs indices that are integers, but has 'f32'}}
  pto.tgather ins(%a, %b : !pto.tile_buf<vec, 1x64xf32>, !pto.tile_buf<vec, 1x64xf32>)
      outs(%out : !pto.tile_buf<vec, 1x64xf32>)
  return
}

// -----

// expected-note @below {{defined here}}
func.func @too_few_indices(%a: !pto.tile_buf<vec, 1x64xf32>, %b: !pto.tile_buf<vec, 1x32xi32>, %out: !pto.tile_buf<vec, 1x64xf32>) {
  // expected-error @below {{the tile of indices has 32 valid columns, but the destination has 64}}
  pto.tgather ins(%a, %b : !pto.tile_buf<vec, 1x64xf32>, !pto.tile_buf<vec, 1x32xi32>)
      outs(%out : !pto.tile_buf<vec, 1x64xf32>)
  return
}

// -----

func.func @nibbles(%a: !pto.tile_buf<vec, 1x64xf4E2M1FN>, %b: !pto.tile_buf<vec, 1x64xi32>, %out: !pto.tile_buf<vec, 1x64xf4E2M1FN>) {
  // expected-error @below {{needs elements of whole bytes}}
  pto.tgather ins(%a, %b : !pto.tile_buf<vec, 1x64xf4E2M1FN>, !pto.tile_buf<vec, 1x64xi32>)
      outs(%out : !pto.tile_buf<vec, 1x64xf4E2M1FN>)
  return
}

// -----

func.func @scatter_converts(%a: !pto.tile_buf<vec, 1x64xf32>, %b: !pto.tile_buf<vec, 1x64xi16>, %out: !pto.tile_buf<vec, 1x64xf16>) {
  // expected-error @below {{the source holds 'f32', not 'f16'}}
  pto.tscatter ins(%a, %b : !pto.tile_buf<vec, 1x64xf32>, !pto.tile_buf<vec, 1x64xi16>)
      outs(%out : !pto.tile_buf<vec, 1x64xf16>)
  return
}

// -----

// expected-note @below {{defined here}}
func.func @scatter_has_an_index_for_each_source_element(%a: !pto.tile_buf<vec, 2x32xf32>, %b: !pto.tile_buf<vec, 1x32xi16>, %out: !pto.tile_buf<vec, 1x32xf32>) {
  // expected-error @below {{the tile of indices has 1 valid rows, but the source has 2}}
  pto.tscatter ins(%a, %b : !pto.tile_buf<vec, 2x32xf32>, !pto.tile_buf<vec, 1x32xi16>)
      outs(%out : !pto.tile_buf<vec, 1x32xf32>)
  return
}

// -----

// expected-note @below {{defined here}}
func.func @rows_are_not_joined(%a: !pto.tile_buf<vec, 8x32xf32>, %b: !pto.tile_buf<vec, 8x32xf32>, %out: !pto.tile_buf<vec, 16x32xf32>) {
  // expected-error @below {{the first input has 8 valid rows, but the destination has 16}}
  pto.tconcat ins(%a, %b : !pto.tile_buf<vec, 8x32xf32>, !pto.tile_buf<vec, 8x32xf32>)
      outs(%out : !pto.tile_buf<vec, 16x32xf32>)
  return
}

// -----

// expected-note @below {{defined here}}
func.func @narrow_concatenation(%a: !pto.tile_buf<vec, 8x32xf32>, %b: !pto.tile_buf<vec, 8x32xf32>, %out: !pto.tile_buf<vec, 8x48xf32>) {
  // expected-error @below {{has 48 valid columns, but one input beside the other needs 64}}
  pto.tconcat ins(%a, %b : !pto.tile_buf<vec, 8x32xf32>, !pto.tile_buf<vec, 8x32xf32>)
      outs(%out : !pto.tile_buf<vec, 8x48xf32>)
  return
}

// -----

func.func @integer_scores(%a: !pto.tile_buf<vec, 1x32xi32>, %b: !pto.tile_buf<vec, 1x32xui32>, %out: !pto.tile_buf<vec, 1x64xi32>) {
  // expected-error @below {{needs scores of f32, f16 or bf16}}
  pto.tsort32 ins(%a, %b : !pto.tile_buf<vec, 1x32xi32>, !pto.tile_buf<vec, 1x32xui32>)
      outs(%out : !pto.tile_buf<vec, 1x64xi32>)
  return
}

// -----

func.func @narrow_tags(%a: !pto.tile_buf<vec, 1x32xf32>, %b: !pto.tile_buf<vec, 1x32xui16>, %out: !pto.tile_buf<vec, 1x64xf32>) {
  // expected-error @below {{needs tags that are 32-bit integers}}
  pto.tsort32 ins(%a, %b : !pto.tile_buf<vec, 1x32xf32>, !pto.tile_buf<vec, 1x32xui16>)
      outs(%out : !pto.tile_buf<vec, 1x64xf32>)
  return
}

// -----

// expected-note @below {{defined here}}
func.func @no_room_for_records(%a: !pto.tile_buf<vec, 1x32xf16>, %b: !pto.tile_buf<vec, 1x32xui32>, %out: !pto.tile_buf<vec, 1x64xf16>) {
  // expected-error @below {{a record of 8 bytes for each score needs 128}}
  pto.tsort32 ins(%a, %b : !pto.tile_buf<vec, 1x32xf16>, !pto.tile_buf<vec, 1x32xui32>)
      outs(%out : !pto.tile_buf<vec, 1x64xf16>)
  return
}

// -----

func.func @odd_length(%a: !pto.tile_buf<vec, 1x256xf32>, %out: !pto.tile_buf<vec, 1x256xf32>) {
  %k = arith.constant 32 : i32
  // expected-error @below {{needs a length that is a positive multiple of 64, but has 32}}
  pto.tmrgsort ins(%a, %k : !pto.tile_buf<vec, 1x256xf32>, i32)
      outs(%out : !pto.tile_buf<vec, 1x256xf32>)
  return
}

// -----

func.func @three_runs(%a: !pto.tile_buf<vec, 1x192xf32>, %out: !pto.tile_buf<vec, 1x192xf32>) {
  %k = arith.constant 64 : i32
  // expected-error @below {{merges four runs of 64 elements at a time, but the source has 192}}
  pto.tmrgsort ins(%a, %k : !pto.tile_buf<vec, 1x192xf32>, i32)
      outs(%out : !pto.tile_buf<vec, 1x192xf32>)
  return
}
