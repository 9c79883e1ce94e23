// Causal attention in bf16, with a head size of 128 and a positive scale. Q and the result are
// [4, length, 128], and K and V are [2, length, 128]. A block takes 64 queries of both heads that
// share a head of K and V, the last queries first: launch 2 * ceil(length/64).
// Grid: 16

!narrow = !pto.tile_buf<vec, 64x128xbf16>
!q = !pto.tile_buf<left, 64x128xbf16>
!k = !pto.tile_buf<right, 128x64xbf16>
!v = !pto.tile_buf<right, 64x128xbf16>
!products = !pto.tile_buf<acc, 64x64xf32>
!scores = !pto.tile_buf<vec, 64x64xf32>
!mask = !pto.tile_buf<vec, 64x8xi8>
!weights = !pto.tile_buf<left, 64x64xbf16>
!weighted = !pto.tile_buf<acc, 64x128xf32>
!out = !pto.tile_buf<vec, 64x128xf32>
!column = !pto.tile_buf<vec, 64x1xf32, blayout=col_major>
!ptr = !pto.ptr<bf16>
!view = !pto.tensor_view<?x?xbf16>
!k_window = !pto.partition_tensor_view<128x64xbf16>
!window = !pto.partition_tensor_view<64x128xbf16>

func.func private @get_head(%array: !ptr, %head: index, %length: index) -> !ptr {
  %d = arith.constant 128 : index
  %row = arith.muli %head, %length : index
  %offset = arith.muli %row, %d : index
  %start = pto.addptr %array, %offset : !ptr -> !ptr
  return %start : !ptr
}

// 64 rows of one head, from %row on.
func.func private @get_rows(%array: !ptr, %head: index, %length: index, %row: index) -> !window {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %d = arith.constant 128 : index
  %start = func.call @get_head(%array, %head, %length) : (!ptr, index, index) -> !ptr
  %view = pto.make_tensor_view %start, shape = [%length, %d], strides = [%d, %c1] : !view
  %window = pto.partition_view %view, offsets = [%row, %c0], sizes = [%c64, %d] : !view -> !window
  return %window : !window
}

func.func private @begin(%queries: !window, %q: !q, %max: !column, %sum: !column, %out: !out) {
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  // No two waves share a query, so the queries need not pass through LDS.
  %loaded = pto.alloc_tile : !narrow
  pto.tload ins(%queries : !window) outs(%loaded : !narrow)
  pto.tmov ins(%loaded : !narrow) outs(%q : !q)
  pto.texpands ins(%minus_infinity : f32) outs(%max : !column)
  pto.texpands ins(%zero : f32) outs(%sum : !column)
  pto.texpands ins(%zero : f32) outs(%out : !out)
  return
}

func.func private @score(%q: !q, %k: !k, %scores: !scores) {
  %products = pto.alloc_tile : !products
  pto.tmatmul ins(%q, %k : !q, !k) outs(%products : !products)
  pto.tmov ins(%products : !products) outs(%scores : !scores)
  return
}

// One step of the running softmax. %max is each row's largest scaled score so far.
func.func private @absorb(%scores: !scores, %v: !v, %scale: f32, %max: !column, %sum: !column, %out: !out) {
  // Raise each row's maximum, and shrink what was summed under the old one.
  %new_max = pto.alloc_tile : !column
  %shrink = pto.alloc_tile : !column
  pto.tmuls ins(%scores, %scale : !scores, f32) outs(%scores : !scores)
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

  %weights = pto.alloc_tile : !weights
  %weighted = pto.alloc_tile : !weighted
  %step_out = pto.alloc_tile : !out
  pto.tmov ins(%scores : !scores) outs(%weights : !weights)
  pto.tmatmul ins(%weights, %v : !weights, !v) outs(%weighted : !weighted)
  pto.tmov ins(%weighted : !weighted) outs(%step_out : !out)
  pto.tadd ins(%out, %step_out : !out, !out) outs(%out : !out)
  return
}

func.func private @finish(%sum: !column, %out: !out, %results: !window) {
  %narrow = pto.alloc_tile : !narrow
  pto.trecip ins(%sum : !column) outs(%sum : !column)
  pto.trowexpandmul ins(%out, %sum : !out, !column) outs(%out : !out)
  pto.tcvt ins(%out : !out) outs(%narrow : !narrow)
  pto.tstore ins(%narrow : !narrow) outs(%results : !window)
  return
}

func.func @causal_gqa(%q: !ptr, %k: !ptr, %v: !ptr, %length32: i32, %scale: f32, %o: !ptr {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c64 = arith.constant 64 : index
  %d = arith.constant 128 : index
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %length = arith.index_cast %length32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %kv_head = arith.remui %block, %c2 : index
  %head0 = arith.muli %kv_head, %c2 : index
  %head1 = arith.addi %head0, %c1 : index
  %parts = arith.ceildivui %length, %c64 : index
  %later_parts = arith.divui %block, %c2 : index
  %steps = arith.subi %parts, %later_parts : index
  %end = arith.muli %steps, %c64 : index
  %row = arith.subi %end, %c64 : index
  %k_head = func.call @get_head(%k, %kv_head, %length) : (!ptr, index, index) -> !ptr
  %kt_view = pto.make_tensor_view %k_head, shape = [%d, %length], strides = [%c1, %d] : !view

  %q0 = pto.alloc_tile : !q
  %max0 = pto.alloc_tile : !column
  %sum0 = pto.alloc_tile : !column
  %out0 = pto.alloc_tile : !out
  %queries0 = func.call @get_rows(%q, %head0, %length, %row) : (!ptr, index, index, index) -> !window
  func.call @begin(%queries0, %q0, %max0, %sum0, %out0) : (!window, !q, !column, !column, !out) -> ()

  %q1 = pto.alloc_tile : !q
  %max1 = pto.alloc_tile : !column
  %sum1 = pto.alloc_tile : !column
  %out1 = pto.alloc_tile : !out
  %queries1 = func.call @get_rows(%q, %head1, %length, %row) : (!ptr, index, index, index) -> !window
  func.call @begin(%queries1, %q1, %max1, %sum1, %out1) : (!window, !q, !column, !column, !out) -> ()

  scf.for %key = %c0 to %end step %c64 {
    %k_tile = pto.alloc_tile : !k
    %v_tile = pto.alloc_tile : !v
    %keys = pto.partition_view %kt_view, offsets = [%c0, %key], sizes = [%d, %c64] : !view -> !k_window
    %values = func.call @get_rows(%v, %kv_head, %length, %key) : (!ptr, index, index, index) -> !window
    pto.tload ins(%keys : !k_window) outs(%k_tile : !k)
    pto.tload ins(%values : !window) outs(%v_tile : !v)

    %scores0 = pto.alloc_tile : !scores
    %scores1 = pto.alloc_tile : !scores
    func.call @score(%q0, %k_tile, %scores0) : (!q, !k, !scores) -> ()
    func.call @score(%q1, %k_tile, %scores1) : (!q, !k, !scores) -> ()

    // Only the last step has keys that come after a query.
    %is_last = arith.cmpi sge, %key, %row : index
    scf.if %is_last {
      %visible = pto.alloc_tile : !scores
      %mask = pto.alloc_tile : !mask
      pto.ttri ins(%c0 : index) outs(%visible : !scores)
      pto.tcmps ins(%visible, %zero {cmpMode = #pto<cmp ne>} : !scores, f32) outs(%mask : !mask)
      pto.tsels ins(%mask, %scores0, %minus_infinity : !mask, !scores, f32) outs(%scores0 : !scores)
      pto.tsels ins(%mask, %scores1, %minus_infinity : !mask, !scores, f32) outs(%scores1 : !scores)
    }

    func.call @absorb(%scores0, %v_tile, %scale, %max0, %sum0, %out0)
        : (!scores, !v, f32, !column, !column, !out) -> ()
    func.call @absorb(%scores1, %v_tile, %scale, %max1, %sum1, %out1)
        : (!scores, !v, f32, !column, !column, !out) -> ()
  }

  %results0 = func.call @get_rows(%o, %head0, %length, %row) : (!ptr, index, index, index) -> !window
  func.call @finish(%sum0, %out0, %results0) : (!column, !out, !window) -> ()
  %results1 = func.call @get_rows(%o, %head1, %length, %row) : (!ptr, index, index, index) -> !window
  func.call @finish(%sum1, %out1, %results1) : (!column, !out, !window) -> ()
  return
}
