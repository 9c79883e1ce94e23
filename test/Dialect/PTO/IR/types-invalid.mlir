// RUN: pto-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a tile's extents must be positive, but it is 0x64}}
func.func private @zero_extent(!pto.tile_buf<vec, 0x64xf32>)

// -----

// expected-error @below {{a tile's extents must be positive, but it is -1x8}}
func.func private @negative_extent(!pto.tile_buf<loc=vec, dtype=f32, rows=-1, cols=8>)

// -----

// expected-error @below {{is over the limit of 16777216 elements}}
func.func private @overflowing_tile(!pto.tile_buf<vec, 4294967296x4294967296xf32>)

// -----

// expected-error @below {{invalid dimension}}
func.func private @extent_beyond_64_bits(!pto.tile_buf<vec, 99999999999999999999x1xf32>)

// -----

// expected-error @below {{a tile's shape is fixed; only its valid shape may be '?'}}
func.func private @dynamic_tile(!pto.tile_buf<vec, ?x8xf32>)

// -----

// expected-error @below {{expected two extents}}
func.func private @tile_of_rank_3(!pto.tile_buf<vec, 2x8x8xf32>)

// -----

// expected-error @below {{a valid extent of 9 is not between 0 and the tile's 8}}
func.func private @valid_beyond_tile(!pto.tile_buf<vec, 8x8xf32, valid=9x8>)

// -----

// expected-error @below {{a tile lives on chip, not in gm}}
func.func private @tile_in_gm(!pto.tile_buf<gm, 8x8xf32>)

// -----

// expected-error @below {{'lds' is not one of gm, vec, mat, left, right, acc, bias, scaling}}
func.func private @unknown_space(!pto.tile_buf<lds, 8x8xf32>)

// -----

// expected-error @below {{a tile type needs 'dtype', 'rows' and 'cols'}}
func.func private @missing_key(!pto.tile_buf<loc=vec, rows=8, cols=8>)

// -----

// expected-error @below {{'pad' is given twice}}
func.func private @repeated_key(!pto.tile_buf<vec, 8x8xf32, pad=1, pad=2>)

// -----

// expected-error @below {{unexpected key 'swizzle'}}
func.func private @unknown_key(!pto.tile_buf<vec, 8x8xf32, swizzle=1>)

// -----

// expected-error @below {{'pad' must be 0, 1, 2 or 3}}
func.func private @unknown_pad(!pto.tile_buf<vec, 8x8xf32, pad=7>)

// -----

// expected-error @below {{'f64' is not an element type}}
func.func private @f64_elements(!pto.ptr<f64>)

// -----

// expected-error @below {{a view's extents must be positive}}
func.func private @empty_view(!pto.tensor_view<4x0xf32>)

// -----

// expected-error @below {{overflows 64 bits}}
func.func private @overflowing_view(!pto.tensor_view<4294967296x4294967296xf32>)

// -----

// expected-error @below {{a register is 256 bytes, which is 128 lanes of 'f16', not 64}}
func.func private @short_register(!pto.vreg<64xf16>)

// -----

// expected-error @below {{expected b8, b16 or b32}}
func.func private @wide_mask(!pto.mask<b64>)

// -----

// expected-error @below {{a ring has 1 to 64 slots, not 0}}
func.func private @empty_ring(!pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32>, count=0>)

// -----

// expected-error @below {{unknown type '!pto.tile'}}
func.func private @unknown_type(!pto.tile)

// -----

// expected-error @below {{pto.target_arch must be "cpu", "a2a3" or "a5", but is "gfx950"}}
module attributes {pto.target_arch = "gfx950"} {}

// -----

// expected-error @below {{pto.kernel_kind must be #pto.kernel_kind<vector> or <cube>}}
module attributes {pto.kernel_kind = "vector"} {}
