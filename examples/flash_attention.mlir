// O = softmax(scale * Q * K^T) * V in f16, for a head size of 64, with cube and vector work in one
// function. Q and O are [heads, queries, 64]; K and V are [heads, keys, 64], with keys > 0.
// Launch heads * ceil(queries/128) blocks.

!q = !pto.tile_buf<left, 128x64xf16>
!k_mat = !pto.tile_buf<mat, 64x64xf16>
!k = !pto.tile_buf<right, 64x64xf16>
!v_mat = !pto.tile_buf<mat, 64x64xf16>
!v = !pto.tile_buf<right, 64x64xf16>
!acc = !pto.tile_buf<acc, 128x64xf32>
// Scores and weights have one valid column for each key of the step.
!scores = !pto.tile_buf<vec, 128x64xf32, valid=128x?>
!weights = !pto.tile_buf<left, 128x64xf16, valid=128x?>
!out = !pto.tile_buf<vec, 128x64xf32>
!narrow = !pto.tile_buf<vec, 128x64xf16>
!column = !pto.tile_buf<vec, 128x1xf32, blayout=col_major>
!ptr = !pto.ptr<f16>
!view = !pto.tensor_view<?x?xf16>
!q_window = !pto.partition_tensor_view<128x64xf16>
!kv_window = !pto.partition_tensor_view<64x64xf16>

func.func @flash_attention(%q: !ptr, %k: !ptr, %v: !ptr, %o: !ptr,
                           %queries32: i32, %keys32: i32, %scale: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %queries = arith.index_cast %queries32 : i32 to index
  %keys = arith.index_cast %keys32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %per_head = arith.ceildivui %queries, %c128 : index
  %head = arith.divui %block, %per_head : index
  %part = arith.remui %block, %per_head : index
  %row = arith.muli %part, %c128 : index

  %head_rows = arith.muli %head, %c64 : index
  %q_start = arith.muli %head_rows, %queries : index
  %kv_start = arith.muli %head_rows, %keys : index
  %q_head = pto.addptr %q, %q_start : !ptr -> !ptr
  %k_head = pto.addptr %k, %kv_start : !ptr -> !ptr
  %v_head = pto.addptr %v, %kv_start : !ptr -> !ptr
  %o_head = pto.addptr %o, %q_start : !ptr -> !ptr
  %q_view = pto.make_tensor_view %q_head, shape = [%queries, %c64], strides = [%c64, %c1] : !view
  %kt_view = pto.make_tensor_view %k_head, shape = [%c64, %keys], strides = [%c1, %c64] : !view
  %v_view = pto.make_tensor_view %v_head, shape = [%keys, %c64], strides = [%c64, %c1] : !view
  %o_view = pto.make_tensor_view %o_head, shape = [%queries, %c64], strides = [%c64, %c1] : !view

  %q_tile = pto.alloc_tile : !q
  %out = pto.alloc_tile : !out
  %max = pto.alloc_tile : !column
  %sum = pto.alloc_tile : !column
  %q_window = pto.partition_view %q_view, offsets = [%row, %c0], sizes = [%c128, %c64] : !view -> !q_window
  pto.tload ins(%q_window : !q_window) outs(%q_tile : !q)
  pto.texpands ins(%zero : f32) outs(%out : !out)
  pto.texpands ins(%zero : f32) outs(%sum : !column)
  pto.texpands ins(%minus_infinity : f32) outs(%max : !column)

  scf.for %key = %c0 to %keys step %c64 {
    %left = arith.subi %keys, %key : index
    %k_mat = pto.alloc_tile : !k_mat
    %v_mat = pto.alloc_tile : !v_mat
    %k_window = pto.partition_view %kt_view, offsets = [%c0, %key], sizes = [%c64, %c64] : !view -> !kv_window
    %v_window = pto.partition_view %v_view, offsets = [%key, %c0], sizes = [%c64, %c64] : !view -> !kv_window
    pto.tload ins(%k_window : !kv_window) outs(%k_mat : !k_mat)
    pto.tload ins(%v_window : !kv_window) outs(%v_mat : !v_mat)

    %k_tile = pto.alloc_tile : !k
    %products = pto.alloc_tile : !acc
    %scores = pto.alloc_tile valid_col = %left : !scores
    pto.tmov ins(%k_mat : !k_mat) outs(%k_tile : !k)
    pto.tmatmul ins(%q_tile, %k_tile : !q, !k) outs(%products : !acc)
    pto.tmov ins(%products : !acc) outs(%scores : !scores)
    pto.tmuls ins(%scores, %scale : !scores, f32) outs(%scores : !scores)

    // Raise each row's maximum, and shrink what was summed under the old one.
    %new_max = pto.alloc_tile : !column
    %shrink = pto.alloc_tile : !column
    pto.trowmax ins(%scores : !scores) outs(%new_max : !column)
    pto.tmax ins(%new_max, %max : !column, !column) outs(%new_max : !column)
    pto.tsub ins(%max, %new_max : !column, !column) outs(%shrink : !column)
    pto.texp ins(%shrink : !column) outs(%shrink : !column)
    pto.tmov ins(%new_max : !column) outs(%max : !column)
    pto.tmul ins(%sum, %shrink : !column, !column) outs(%sum : !column)
    pto.trowexpandmul ins(%out, %shrink : !out, !column) outs(%out : !out)

    %step_sum = pto.alloc_tile : !column
    pto.trowexpandsub ins(%scores, %max : !scores, !column) outs(%scores : !scores)
    pto.texp ins(%scores : !scores) outs(%scores : !scores)
    pto.trowsum ins(%scores : !scores) outs(%step_sum : !column)
    pto.tadd ins(%sum, %step_sum : !column, !column) outs(%sum : !column)

    %weights = pto.alloc_tile valid_col = %left : !weights
    %v_tile = pto.alloc_tile : !v
    %weighted = pto.alloc_tile : !acc
    %step_out = pto.alloc_tile : !out
    pto.tmov ins(%scores : !scores) outs(%weights : !weights)
    pto.tmov ins(%v_mat : !v_mat) outs(%v_tile : !v)
    pto.tmatmul ins(%weights, %v_tile : !weights, !v) outs(%weighted : !acc)
    pto.tmov ins(%weighted : !acc) outs(%step_out : !out)
    pto.tadd ins(%out, %step_out : !out, !out) outs(%out : !out)
  }

  %narrow = pto.alloc_tile : !narrow
  %o_window = pto.partition_view %o_view, offsets = [%row, %c0], sizes = [%c128, %c64] : !view -> !q_window
  pto.trecip ins(%sum : !column) outs(%sum : !column)
  pto.trowexpandmul ins(%out, %sum : !out, !column) outs(%out : !out)
  pto.tcvt ins(%out : !out) outs(%narrow : !narrow)
  pto.tstore ins(%narrow : !narrow) outs(%o_window : !q_window)
  return
}
