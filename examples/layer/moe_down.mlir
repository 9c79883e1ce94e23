// The second product of a mixture of experts, in MXFP4. Slot 2t + i is token t's i-th expert:
//   out[token] (f32) += shares[slot] * x[slot, 1024] * w[expert, 256, 1024]^T
// `slots` is sorted by expert and padded to batches of 32, and `owners` has each batch's expert.
// Launch 2 blocks for each batch.
// Grid: 8

!a = !pto.tile_buf<left, 32x64x!pto.f4E2M1x2>
!b = !pto.tile_buf<right, 64x128x!pto.f4E2M1x2>
!a_scale = !pto.tile_buf<scaling, 32x4xf8E8M0FNU>
!b_scale = !pto.tile_buf<scaling, 4x128xf8E8M0FNU>
!a_scale_mat = !pto.tile_buf<mat, 32x32xf8E8M0FNU>
!b_scale_mat = !pto.tile_buf<mat, 32x128xf8E8M0FNU>
!acc = !pto.tile_buf<acc, 32x128xf32>
!pairs = !pto.ptr<!pto.f4E2M1x2>
!pair_view = !pto.tensor_view<?x?x!pto.f4E2M1x2>
!pair_window = !pto.partition_tensor_view<?x?x!pto.f4E2M1x2>
!scales = !pto.ptr<f8E8M0FNU>
!scale_view = !pto.tensor_view<?x?xf8E8M0FNU>
!scale_window = !pto.partition_tensor_view<?x?xf8E8M0FNU>
!indices = !pto.tile_buf<vec, 1x32xi32>
!slot_window = !pto.partition_tensor_view<32xi32>
!share = !pto.tile_buf<vec, 32x1xf32, blayout=col_major>
!wide = !pto.tile_buf<vec, 32x128xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<?x?xf32>

func.func @moe_down(%x: !pairs, %w: !pairs, %x_scale: !scales, %w_scale: !scales,
                    %slots: !pto.ptr<i32>, %owners: !pto.ptr<i32>, %shares: !pto.ptr<f32>,
                    %slot_count32: i32, %out: !pto.ptr<f32>) attributes {pto.waves = 1} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %n = arith.constant 256 : index
  %pairs = arith.constant 512 : index
  %groups = arith.constant 32 : index
  %slot_count = arith.index_cast %slot_count32 : i32 to index
  %tokens = arith.divui %slot_count, %c2 : index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %across = arith.divui %n, %c128 : index
  %batch = arith.divui %block, %across : index
  %part = arith.remui %block, %across : index
  %col = arith.muli %part, %c128 : index

  // The block's 32 slots all belong to one expert. A slot past the last is padding.
  %first_slot = arith.muli %batch, %c32 : index
  %own_slots = pto.addptr %slots, %first_slot : !pto.ptr<i32> -> !pto.ptr<i32>
  %slot_view = pto.make_tensor_view %own_slots, shape = [%c32], strides = [%c1] : !pto.tensor_view<?xi32>
  %slot_window = pto.partition_view %slot_view, offsets = [%c0], sizes = [%c32] : !pto.tensor_view<?xi32> -> !slot_window
  %slot = pto.alloc_tile : !indices
  %token = pto.alloc_tile : !indices
  %one = arith.constant 1 : i32
  pto.tload ins(%slot_window : !slot_window) outs(%slot : !indices)
  pto.tshrs ins(%slot, %one : !indices, i32) outs(%token : !indices)
  %expert32 = pto.load_scalar %owners[%batch] : !pto.ptr<i32> -> i32
  %expert = arith.index_cast %expert32 : i32 to index

  %share_view = pto.make_tensor_view %shares, shape = [%slot_count, %c1], strides = [%c1, %c1] : !view
  %share_window = pto.partition_view %share_view, offsets = [%c0, %c0], sizes = [%c32, %c1] : !view -> !window
  %share = pto.alloc_tile : !share
  pto.mgather ins(%share_window, %slot : !window, !indices) outs(%share : !share) {axis = 0}

  %expert_rows = arith.muli %expert, %n : index
  %w_start = arith.muli %expert_rows, %pairs : index
  %w_scale_start = arith.muli %expert_rows, %groups : index
  %own_w = pto.addptr %w, %w_start : !pairs -> !pairs
  %own_w_scale = pto.addptr %w_scale, %w_scale_start : !scales -> !scales
  %x_view = pto.make_tensor_view %x, shape = [%slot_count, %pairs], strides = [%pairs, %c1] : !pair_view
  %x_scale_view = pto.make_tensor_view %x_scale, shape = [%slot_count, %groups], strides = [%groups, %c1] : !scale_view
  %w_view = pto.make_tensor_view %own_w, shape = [%pairs, %n], strides = [%c1, %pairs] : !pair_view
  %w_scale_view = pto.make_tensor_view %own_w_scale, shape = [%groups, %n], strides = [%c1, %groups] : !scale_view

  // A step's scales are a few bytes of each row, so they are all loaded at once.
  %x_scale_window = pto.partition_view %x_scale_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !scale_view -> !scale_window
  %x_scale_mat = pto.alloc_tile : !a_scale_mat
  pto.mgather ins(%x_scale_window, %slot : !scale_window, !indices) outs(%x_scale_mat : !a_scale_mat) {axis = 0}
  %w_scale_window = pto.partition_view %w_scale_view, offsets = [%c0, %col], sizes = [%c32, %c128] : !scale_view -> !scale_window
  %w_scale_mat = pto.alloc_tile : !b_scale_mat
  pto.tload ins(%w_scale_window : !scale_window) outs(%w_scale_mat : !b_scale_mat)

  %zero = arith.constant 0.0 : f32
  %acc = pto.alloc_tile : !acc
  pto.texpands ins(%zero : f32) outs(%acc : !acc)
  scf.for %group = %c0 to %groups step %c4 {
    %pair = arith.muli %group, %c16 : index
    %x_window = pto.partition_view %x_view, offsets = [%c0, %pair], sizes = [%c32, %c64] : !pair_view -> !pair_window
    %x_tile = pto.alloc_tile : !a
    %x_scales = pto.alloc_tile : !a_scale
    pto.mgather ins(%x_window, %slot : !pair_window, !indices) outs(%x_tile : !a) {axis = 0}
    pto.textract ins(%x_scale_mat, %c0, %group : !a_scale_mat, index, index) outs(%x_scales : !a_scale)
    %w_window = pto.partition_view %w_view, offsets = [%pair, %col], sizes = [%c64, %c128] : !pair_view -> !pair_window
    %w_tile = pto.alloc_tile : !b
    %w_scales = pto.alloc_tile : !b_scale
    pto.tload ins(%w_window : !pair_window) outs(%w_tile : !b)
    pto.textract ins(%w_scale_mat, %group, %c0 : !b_scale_mat, index, index) outs(%w_scales : !b_scale)
    pto.tmatmul.mx.acc ins(%acc, %x_tile, %x_scales, %w_tile, %w_scales : !acc, !a, !a_scale, !b, !b_scale) outs(%acc : !acc)
  }

  %weighted = pto.alloc_tile : !wide
  pto.tmov ins(%acc : !acc) outs(%weighted : !wide)
  pto.trowexpandmul ins(%weighted, %share : !wide, !share) outs(%weighted : !wide)
  %out_view = pto.make_tensor_view %out, shape = [%tokens, %n], strides = [%n, %c1] : !view
  %out_window = pto.partition_view %out_view, offsets = [%c0, %col], sizes = [%c32, %c128] : !view -> !window
  pto.mscatter ins(%weighted, %token : !wide, !indices) outs(%out_window : !window) {axis = 0, atomic = #pto.atomic<add>}
  return
}
