// Attention for one new token of each sequence, in bf16: 16 query heads of size 128 share one head
// of K and V. Key t of sequence s is k[table[s, t / 16], t % 16]. Launch one block for each sequence.
// Grid: 4

!q = !pto.tile_buf<left, 16x128xbf16>
!k = !pto.tile_buf<right, 128x48xbf16>
!v = !pto.tile_buf<right, 48x128xbf16>
!pages = !pto.tile_buf<vec, 1x3xi32>
!products = !pto.tile_buf<acc, 16x48xf32>
// Scores and weights have one valid column for each key of the step.
!scores = !pto.tile_buf<vec, 16x48xf32, valid=16x?>
!weights = !pto.tile_buf<left, 16x48xbf16, valid=16x?>
!totals = !pto.tile_buf<vec, 16x48xf32>
!padded = !pto.tile_buf<vec, 16x48xf32, pad=1>
!weighted = !pto.tile_buf<acc, 16x128xf32>
!out = !pto.tile_buf<vec, 16x128xf32>
!narrow = !pto.tile_buf<vec, 16x128xbf16>
!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>
!ptr = !pto.ptr<bf16>
!view = !pto.tensor_view<?x?xbf16>
!window = !pto.partition_tensor_view<?x?xbf16>
!table_view = !pto.tensor_view<?x?xi32>
!table_window = !pto.partition_tensor_view<1x3xi32>

func.func @paged_decode(%q: !ptr, %k: !ptr, %v: !ptr, %table: !pto.ptr<i32>, %lengths: !pto.ptr<i32>,
                        %width32: i32, %scale: f32, %o: !ptr) attributes {pto.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  %c48 = arith.constant 48 : index
  %c128 = arith.constant 128 : index
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %width = arith.index_cast %width32 : i32 to index
  %sequence64 = pto.get_block_idx
  %sequences64 = pto.get_block_num
  %sequence = arith.index_cast %sequence64 : i64 to index
  %sequences = arith.index_cast %sequences64 : i64 to index
  %length32 = pto.load_scalar %lengths[%sequence] : !pto.ptr<i32> -> i32
  %length = arith.index_cast %length32 : i32 to index
  %head = arith.muli %sequence, %c16 : index
  %heads = arith.muli %sequences, %c16 : index
  %all_pages = arith.muli %sequences, %width : index
  %places = arith.muli %all_pages, %c16 : index

  %q_view = pto.make_tensor_view %q, shape = [%heads, %c128], strides = [%c128, %c1] : !view
  %kt_view = pto.make_tensor_view %k, shape = [%c128, %places], strides = [%c1, %c128] : !view
  %v_view = pto.make_tensor_view %v, shape = [%places, %c128], strides = [%c128, %c1] : !view
  %o_view = pto.make_tensor_view %o, shape = [%heads, %c128], strides = [%c128, %c1] : !view
  %table_view = pto.make_tensor_view %table, shape = [%sequences, %width], strides = [%width, %c1] : !table_view

  %q_tile = pto.alloc_tile : !q
  %out = pto.alloc_tile : !out
  %max = pto.alloc_tile : !column
  %totals = pto.alloc_tile : !totals
  %q_window = pto.partition_view %q_view, offsets = [%head, %c0], sizes = [%c16, %c128] : !view -> !window
  pto.tload ins(%q_window : !window) outs(%q_tile : !q)
  pto.texpands ins(%zero : f32) outs(%out : !out)
  pto.texpands ins(%zero : f32) outs(%totals : !totals)
  pto.texpands ins(%minus_infinity : f32) outs(%max : !column)

  scf.for %key = %c0 to %length step %c48 {
    %left = arith.subi %length, %key : index
    %page = arith.divui %key, %c16 : index
    %table_window = pto.partition_view %table_view, offsets = [%sequence, %page], sizes = [%c1, %c3] : !table_view -> !table_window
    %k_window = pto.partition_view %kt_view, offsets = [%c0, %c0], sizes = [%c128, %left] : !view -> !window
    %v_window = pto.partition_view %v_view, offsets = [%c0, %c0], sizes = [%left, %c128] : !view -> !window
    %pages = pto.alloc_tile : !pages
    %k_tile = pto.alloc_tile : !k
    %v_tile = pto.alloc_tile : !v
    pto.tload ins(%table_window : !table_window) outs(%pages : !pages)
    pto.mgather ins(%k_window, %pages : !window, !pages) outs(%k_tile : !k) {axis = 1, run = 16}
    pto.mgather ins(%v_window, %pages : !window, !pages) outs(%v_tile : !v) {axis = 0, run = 16}

    %products = pto.alloc_tile : !products
    %scores = pto.alloc_tile valid_col = %left : !scores
    pto.tmatmul ins(%q_tile, %k_tile : !q, !k) outs(%products : !products)
    pto.tmov ins(%products : !products) outs(%scores : !scores)
    pto.tmuls ins(%scores, %scale : !scores, f32) outs(%scores : !scores)

    // Raise each row's maximum, and shrink what was summed under the old one.
    %new_max = pto.alloc_tile : !column
    %shrink = pto.alloc_tile : !column
    pto.trowmax ins(%scores : !scores) outs(%new_max : !column)
    pto.tmax ins(%new_max, %max : !column, !column) outs(%new_max : !column)
    pto.tsub ins(%max, %new_max : !column, !column) outs(%shrink : !column)
    pto.texp ins(%shrink : !column) outs(%shrink : !column)
    pto.tmov ins(%new_max : !column) outs(%max : !column)
    pto.trowexpandmul ins(%totals, %shrink : !totals, !column) outs(%totals : !totals)

    // The weights are summed across a row only once, after the loop.
    %padded = pto.alloc_tile : !padded
    pto.trowexpandsub ins(%scores, %max : !scores, !column) outs(%scores : !scores)
    pto.texp ins(%scores : !scores) outs(%scores : !scores)
    pto.tfillpad ins(%scores : !scores) outs(%padded : !padded)
    pto.tadd ins(%totals, %padded : !totals, !padded) outs(%totals : !totals)

    %weights = pto.alloc_tile valid_col = %left : !weights
    %weighted = pto.alloc_tile : !weighted
    %step_out = pto.alloc_tile : !out
    pto.tmov ins(%scores : !scores) outs(%weights : !weights)
    pto.tmatmul ins(%weights, %v_tile : !weights, !v) outs(%weighted : !weighted)
    pto.tmov ins(%weighted : !weighted) outs(%step_out : !out)
    pto.trowexpandmul ins(%out, %shrink : !out, !column) outs(%out : !out)
    pto.tadd ins(%out, %step_out : !out, !out) outs(%out : !out)
  }

  %narrow = pto.alloc_tile : !narrow
  %o_window = pto.partition_view %o_view, offsets = [%head, %c0], sizes = [%c16, %c128] : !view -> !window
  %sum = pto.alloc_tile : !column
  pto.trowsum ins(%totals : !totals) outs(%sum : !column)
  pto.trecip ins(%sum : !column) outs(%sum : !column)
  pto.trowexpandmul ins(%out, %sum : !out, !column) outs(%out : !out)
  pto.tcvt ins(%out : !out) outs(%narrow : !narrow)
  pto.tstore ins(%narrow : !narrow) outs(%o_window : !window)
  return
}
