// RUN: pto-opt %s --split-input-file --verify-diagnostics

func.func @no_offset(%a: !pto.tile_buf<vec, 8x32xf32>, %b: !pto.tile_buf<vec, 8x32xf32>, %out: !pto.tile_buf<vec, 8x32xui8>) {
  // expected-error @below {{needs an offset with INT8_ASYM}}
  pto.tquant ins(%a, %b {quant_type = #pto<quant_type INT8_ASYM>} : !pto.tile_buf<vec, 8x32xf32>, !pto.tile_buf<vec, 8x32xf32>)
      outs(%out : !pto.tile_buf<vec, 8x32xui8>)
  return
}

// -----

func.func @spare_offset(%a: !pto.tile_buf<vec, 8x32xf32>, %b: !pto.tile_buf<vec, 8x32xf32>, %c: !pto.tile_buf<vec, 8x32xf32>, %out: !pto.tile_buf<vec, 8x32xi8>) {
  // expected-error @below {{takes no offset with INT8_SYM}}
  pto.tquant ins(%a, %b, %c {quant_type = #pto<quant_type INT8_SYM>} : !pto.tile_buf<vec, 8x32xf32>, !pto.tile_buf<vec, 8x32xf32>, !pto.tile_buf<vec, 8x32xf32>)
      outs(%out : !pto.tile_buf<vec, 8x32xi8>)
  return
}

// -----

func.func @wrong_sign(%a: !pto.tile_buf<vec, 8x32xf32>, %b: !pto.tile_buf<vec, 8x32xf32>, %out: !pto.tile_buf<vec, 8x32xui8>) {
  // expected-error @below {{gives i8 with INT8_SYM, but the destination holds 'ui8'}}
  pto.tquant ins(%a, %b {quant_type = #pto<quant_type INT8_SYM>} : !pto.tile_buf<vec, 8x32xf32>, !pto.tile_buf<vec, 8x32xf32>)
      outs(%out : !pto.tile_buf<vec, 8x32xui8>)
  return
}

// -----

// expected-note @below {{defined here}}
func.func @too_few_scales(%a: !pto.tile_buf<vec, 8x32xf32>, %b: !pto.tile_buf<vec, 1x32xf32>, %out: !pto.tile_buf<vec, 8x32xi8>) {
  // expected-error @below {{the scale has 1 valid rows, but the destination has 8}}
  pto.tquant ins(%a, %b {quant_type = #pto<quant_type INT8_SYM>} : !pto.tile_buf<vec, 8x32xf32>, !pto.tile_buf<vec, 1x32xf32>)
      outs(%out : !pto.tile_buf<vec, 8x32xi8>)
  return
}

// -----

func.func @integer_scales(%a: !pto.tile_buf<acc, 16x32xi32>, %b: !pto.tile_buf<scaling, 1x32xui64>, %out: !pto.partition_tensor_view<?x?xi8>) {
  // expected-error @below {{needs floats in the tile of scales, but it holds 'ui64'}}
  pto.tstore_fp ins(%a, %b : !pto.tile_buf<acc, 16x32xi32>, !pto.tile_buf<scaling, 1x32xui64>)
      outs(%out : !pto.partition_tensor_view<?x?xi8>)
  return
}

// -----

// expected-note @below {{defined here}}
func.func @not_an_accumulator(%a: !pto.tile_buf<vec, 16x32xf32>, %b: !pto.tile_buf<scaling, 1x32xf32>, %out: !pto.partition_tensor_view<?x?xi8>) {
  // expected-error @below {{needs the source in acc, but it is in vec}}
  pto.tstore_fp ins(%a, %b : !pto.tile_buf<vec, 16x32xf32>, !pto.tile_buf<scaling, 1x32xf32>)
      outs(%out : !pto.partition_tensor_view<?x?xi8>)
  return
}
