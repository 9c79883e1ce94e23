// Causal attention in bf16, for a head size of 128. Q and the result are [4, length, 128]; K and V are
// [2, length, 128], and two heads share each. The scale is positive. One block for each 128 queries
// of a head, the longest first: launch 4 * ceil(length/128).
// Grid: 16

!q = !pto.tile_buf<left, 128x128xbf16>
!k = !pto.tile_buf<right, 128x64xbf16>
!v = !pto.tile_buf<right, 64x128xbf16>
!products = !pto.tile_buf<acc, 128x64xf32>
!scores = !pto.tile_buf<vec, 128x64xf32>
!mask = !pto.tile_buf<vec, 128x8xi8>
!weights = !pto.tile_buf<left, 128x64xbf16>
!weighted = !pto.tile_buf<acc, 128x128xf32>
!out = !pto.tile_buf<vec, 128x128xf32>
!narrow = !pto.tile_buf<vec, 128x128xbf16>
!column = !pto.tile_buf<vec, 128x1xf32, blayout=col_major>
!ptr = !pto.ptr<bf16>
!view = !pto.tensor_view<?x?xbf16>
!q_window = !pto.partition_tensor_view<128x128xbf16>
!k_window = !pto.partition_tensor_view<128x64xbf16>
!v_window = !pto.partition_tensor_view<64x128xbf16>

// The products of the queries with the keys from %key on.
func.func private @score(%q: !q, %kt_view: !view, %key: index, %scores: !scores) {
  %c0 = arith.constant 0 : index
  %keys = arith.constant 64 : index
  %d = arith.constant 128 : index
  %k = pto.alloc_tile : !k
  %products = pto.alloc_tile : !products
  %window = pto.partition_view %kt_view, offsets = [%c0, %key], sizes = [%d, %keys] : !view -> !k_window
  pto.tload ins(%window : !k_window) outs(%k : !k)
  pto.tmatmul ins(%q, %k : !q, !k) outs(%products : !products)
  pto.tmov ins(%products : !products) outs(%scores : !scores)
  return
}

// One step of the running softmax. %max is each row's largest scaled score so far.
func.func private @absorb(%scores: !scores, %v_view: !view, %key: index, %scale: f32,
                          %max: !column, %sum: !column, %out: !out) {
  %c0 = arith.constant 0 : index
  %keys = arith.constant 64 : index
  %d = arith.constant 128 : index
  %v = pto.alloc_tile : !v
  %window = pto.partition_view %v_view, offsets = [%key, %c0], sizes = [%keys, %d] : !view -> !v_window
  pto.tload ins(%window : !v_window) outs(%v : !v)

  // Raise each row's maximum, and shrink what was summed under the old one.
  %new_max = pto.alloc_tile : !column
  %shrink = pto.alloc_tile : !column
  pto.trowmax ins(%scores : !scores) outs(%new_max : !column)
  pto.tmuls ins(%new_max, %scale : !column, f32) outs(%new_max : !column)
  pto.tmax ins(%new_max, %max : !column, !column) outs(%new_max : !column)
  pto.tsub ins(%max, %new_max : !column, !column) outs(%shrink : !column)
  pto.texp ins(%shrink : !column) outs(%shrink : !column)
  pto.tmov ins(%new_max : !column) outs(%max : !column)
  pto.tmul ins(%sum, %shrink : !column, !column) outs(%sum : !column)
  pto.trowexpandmul ins(%out, %shrink : !out, !column) outs(%out : !out)

  // exp(scores * scale - max).
  %scales = pto.alloc_tile : !column
  %offset = pto.alloc_tile : !column
  %offsets = pto.alloc_tile : !scores
  %step_sum = pto.alloc_tile : !column
  pto.texpands ins(%scale : f32) outs(%scales : !column)
  pto.tneg ins(%max : !column) outs(%offset : !column)
  pto.trowexpand ins(%offset : !column) outs(%offsets : !scores)
  pto.trowexpandfma ins(%scores, %scales, %offsets : !scores, !column, !scores) outs(%scores : !scores)
  pto.texp ins(%scores : !scores) outs(%scores : !scores)
  pto.trowsum ins(%scores : !scores) outs(%step_sum : !column)
  pto.tadd ins(%sum, %step_sum : !column, !column) outs(%sum : !column)

  %weights = pto.alloc_tile : !weights
  %weighted = pto.alloc_tile : !weighted
  %step_out = pto.alloc_tile : !out
  pto.tmov ins(%scores : !scores) outs(%weights : !weights)
  pto.tmatmul ins(%weights, %v : !weights, !v) outs(%weighted : !weighted)
  pto.tmov ins(%weighted : !weighted) outs(%step_out : !out)
  pto.tadd ins(%out, %step_out : !out, !out) outs(%out : !out)
  return
}

func.func @causal_gqa(%q: !ptr, %k: !ptr, %v: !ptr, %length32: i32, %scale: f32,
                      %o: !ptr {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %heads = arith.constant 4 : index
  %group = arith.constant 2 : index
  %d = arith.constant 128 : index
  %queries = arith.constant 128 : index
  %keys = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %length = arith.index_cast %length32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %head = arith.remui %block, %heads : index
  %kv_head = arith.divui %head, %group : index
  %parts = arith.ceildivui %length, %queries : index
  %later_parts = arith.divui %block, %heads : index
  %parts_to_end = arith.subi %parts, %later_parts : index
  %end = arith.muli %parts_to_end, %queries : index
  %row = arith.subi %end, %queries : index

  %head_size = arith.muli %length, %d : index
  %q_start = arith.muli %head, %head_size : index
  %kv_start = arith.muli %kv_head, %head_size : index
  %q_head = pto.addptr %q, %q_start : !ptr -> !ptr
  %k_head = pto.addptr %k, %kv_start : !ptr -> !ptr
  %v_head = pto.addptr %v, %kv_start : !ptr -> !ptr
  %o_head = pto.addptr %o, %q_start : !ptr -> !ptr
  %q_view = pto.make_tensor_view %q_head, shape = [%length, %d], strides = [%d, %c1] : !view
  %kt_view = pto.make_tensor_view %k_head, shape = [%d, %length], strides = [%c1, %d] : !view
  %v_view = pto.make_tensor_view %v_head, shape = [%length, %d], strides = [%d, %c1] : !view
  %o_view = pto.make_tensor_view %o_head, shape = [%length, %d], strides = [%d, %c1] : !view

  %q_tile = pto.alloc_tile : !q
  %scores = pto.alloc_tile : !scores
  %out = pto.alloc_tile : !out
  %max = pto.alloc_tile : !column
  %sum = pto.alloc_tile : !column
  %q_window = pto.partition_view %q_view, offsets = [%row, %c0], sizes = [%queries, %d] : !view -> !q_window
  pto.tload ins(%q_window : !q_window) outs(%q_tile : !q)
  pto.texpands ins(%zero : f32) outs(%out : !out)
  pto.texpands ins(%zero : f32) outs(%sum : !column)
  pto.texpands ins(%minus_infinity : f32) outs(%max : !column)

  scf.for %key = %c0 to %end step %keys {
    func.call @score(%q_tile, %kt_view, %key, %scores) : (!q, !view, index, !scores) -> ()
    // Only the keys at this block's own positions can lie in a query's future.
    %is_diagonal = arith.cmpi sge, %key, %row : index
    scf.if %is_diagonal {
      %diagonal = arith.subi %row, %key : index
      %visible = pto.alloc_tile : !scores
      %mask = pto.alloc_tile : !mask
      pto.ttri ins(%diagonal : index) outs(%visible : !scores)
      pto.tcmps ins(%visible, %zero {cmpMode = #pto<cmp ne>} : !scores, f32) outs(%mask : !mask)
      pto.tsels ins(%mask, %scores, %minus_infinity : !mask, !scores, f32) outs(%scores : !scores)
    }
    func.call @absorb(%scores, %v_view, %key, %scale, %max, %sum, %out)
        : (!scores, !view, index, f32, !column, !column, !out) -> ()
  }

  %narrow = pto.alloc_tile : !narrow
  %o_window = pto.partition_view %o_view, offsets = [%row, %c0], sizes = [%queries, %d] : !view -> !q_window
  pto.trecip ins(%sum : !column) outs(%sum : !column)
  pto.trowexpandmul ins(%out, %sum : !out, !column) outs(%out : !out)
  pto.tcvt ins(%out : !out) outs(%narrow : !narrow)
  pto.tstore ins(%narrow : !narrow) outs(%o_window : !q_window)
  return
}
