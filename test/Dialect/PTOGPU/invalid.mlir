// RUN: pto-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a wave has 64 lanes, so 'lanes' needs 6 bits}}
#few_lanes = #ptogpu.layout<registers = [], lanes = [[0, 1]], waves = []>

// -----

// expected-error @below {{the digits must reach each column exactly once}}
#gap = #ptogpu.layout<registers = [], lanes = [[0, 1], [0, 4], [1, 0], [2, 0], [4, 0], [8, 0]], waves = []>

// -----

// expected-error @below {{leaves the row}}
func.func private @swizzle_beyond_the_row(!ptogpu.view<8x16xbf16, swizzle = [2]>)

// -----

// expected-error @below {{unknown chip "gfx90a"}}
module attributes {ptogpu.chip = "gfx90a"} {}

// -----

// expected-error @below {{a workgroup has 1, 2, 4, 8 or 16 waves, not 3}}
func.func private @three_waves() attributes {ptogpu.waves = 3}

// -----

#rows = #ptogpu.layout<registers = [[0, 1], [0, 2]],
                       lanes = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]], waves = []>
func.func @swap_that_joins_nothing(%t: tensor<16x16xbf16, #rows>, %w: !ptogpu.window) {
  // expected-error @below {{swaps lane bit 5, which does not step by 4 columns}}
  ptogpu.store %t, %w swaps [5] : tensor<16x16xbf16, #rows>
  return
}

// -----

#rows = #ptogpu.layout<registers = [[0, 1], [0, 2]],
                       lanes = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]], waves = []>
func.func @too_few_registers(%x: vector<2xf32>) {
  // expected-error @below {{has 2 elements for each lane, but the layout has 4 registers}}
  %t = ptogpu.wrap %x : vector<2xf32> -> tensor<16x16xf32, #rows>
  return
}

// -----

func.func @factors_of_another_shape(%a: tensor<32x16xf16>, %c: tensor<16x16xf32>, %k: index) {
  // expected-error @below {{needs factors with the result's rows and columns}}
  %d = ptogpu.mma %a, %a, %c depth %k : tensor<32x16xf16>, tensor<32x16xf16> -> tensor<16x16xf32>
  return
}

// -----

func.func @reduction_of_another_type(%t: tensor<16x16xi32>, %n: index) {
  // expected-error @below {{cannot combine 'i32' by addf}}
  %r = ptogpu.reduce addf %t along 0 count %n : tensor<16x16xi32> -> tensor<1x16xi32>
  return
}

// -----

func.func @a_scale_for_each_block(%x: tensor<4x64xf32>) {
  // expected-error @below {{needs an element for each value or pair, and a scale for each 32 values of a row}}
  %q, %s = ptogpu.quantize %x : tensor<4x64xf32> -> tensor<4x32xi8>, tensor<4x4xi8>
  return
}

// -----

func.func @dequantize_to_floats(%q: tensor<4x32xi8>, %s: tensor<4x2xi8>) {
  // expected-error @below {{needs values of f32, f16 or bf16}}
  %x = ptogpu.dequantize %q, %s : tensor<4x32xi8>, tensor<4x2xi8> -> tensor<4x64xi32>
  return
}

// -----

func.func @a_triangle_is_a_mask(%diagonal: index) {
  // expected-error @below {{makes a tile of i1}}
  %t = ptogpu.triangle %diagonal : tensor<4x64xi8>
  return
}

// -----

func.func @positions_in_a_swizzled_view(%v: !ptogpu.view<8x16xf32, swizzle = [1]>, %t: tensor<1x64xf32>, %at: tensor<1x64xi32>) {
  // expected-error @below {{with no swizzle}}
  ptogpu.write_at %t, %v[%at] : tensor<1x64xf32>, !ptogpu.view<8x16xf32, swizzle = [1]>, tensor<1x64xi32>
  return
}

// -----

func.func @too_few_indices(%p: !llvm.ptr<1>, %n: index, %at: tensor<1x32xi64>) {
  // expected-error @below {{needs indices with its tile's shape and layout}}
  %w = ptogpu.window %p[%n] shape [%n, %n] strides [%n, %n] origin [%n, %n] extent [%n, %n]
      picks(%at : tensor<1x32xi64>) {axis = 1 : i32, each} : !llvm.ptr<1>
  %t = ptogpu.load %w : tensor<1x64xf32>
  return
}

// -----

func.func @edge_without_columns(%w: !ptogpu.window, %n: i32, %isCut: i1) {
  // expected-error @below {{takes a row and a column in each list}}
  %t = ptogpu.load %w direct %n edge %isCut [%n] : tensor<16x64xbf16>
  return
}

// -----

func.func @band_without_indices(%p: !llvm.ptr<1>, %v: !ptogpu.view<64x64xbf16>, %n: index, %band: index) {
  %w = ptogpu.window %p[%n] shape [%n, %n] strides [%n, %n] origin [%n, %n] extent [%n, %n] : !llvm.ptr<1>
  // expected-error @below {{names a band only of rows that are picked one by one}}
  ptogpu.copy %w, %v below [%n, %n] band %band : !ptogpu.view<64x64xbf16>
  return
}

// -----

func.func @ends_without_an_edge(%w: !ptogpu.window, %v: !ptogpu.view<64x64xbf16>, %n: index, %bytes: i32) {
  // expected-error @below {{has ends of rows only at an edge}}
  ptogpu.copy %w, %v below [%n, %n] direct %bytes {ptogpu.ends} : !ptogpu.view<64x64xbf16>
  return
}

// -----

func.func @take(%t: tensor<16x64xf16>) {
  // expected-error @+1 {{gives the shape of its fold, or else of its source}}
  %0 = ptogpu.take %t : tensor<16x64xf16> -> tensor<64x16xf16>
  return
}

// -----

// expected-error @+1 {{"ptogpu.unshared" is an i64 from 0 to 1, not 2}}
func.func @side() attributes {ptogpu.unshared = 2} {
  return
}

// -----

func.func @store_with_a_skew(%p: !llvm.ptr<1>, %n: index, %t: tensor<16x64xf16>) {
  // expected-error @below {{takes a skew of whole segments, and then no indices or stores}}
  %w = ptogpu.window %p[%n] shape [%n, %n] strides [%n, %n] origin [%n, %n] extent [%n, %n]
      {skew = 128 : i32} : !llvm.ptr<1>
  ptogpu.store %t, %w : tensor<16x64xf16>
  return
}

// -----

func.func @heads_without_a_skew(%p: !llvm.ptr<1>, %n: index) {
  %w = ptogpu.window %p[%n] shape [%n, %n] strides [%n, %n] origin [%n, %n] extent [%n, %n] : !llvm.ptr<1>
  // expected-error @below {{needs a window with a skew}}
  %h = ptogpu.heads %w : tensor<16x32xf16>
  return
}

// -----

func.func @rows_within_a_skew(%p: !llvm.ptr<1>, %n: index, %t: tensor<16x32xf16>) {
  %w = ptogpu.window %p[%n] shape [%n, %n] strides [%n, %n] origin [%n, %n] extent [%n, %n]
      {skew = 128 : i32} : !llvm.ptr<1>
  // expected-error @below {{needs rows that are a multiple of the skew}}
  %whole, %next = ptogpu.unskew %t, %t, %w : tensor<16x32xf16>, tensor<16x32xf16>
  return
}
