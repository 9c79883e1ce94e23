// The attention of flash_attention.mlir, split among a cube core and two vector cores. The cube core
// sends scores, two steps ahead of the rest. Each vector core makes weights of half of their rows, and
// adds up its half of the weighted values that come back.
// `slots` is the queues' memory on Ascend: 384 KiB a block. Launch heads * ceil(queries/128) blocks.

!q = !pto.tile_buf<left, 128x64xf16>
!kv_mat = !pto.tile_buf<mat, 64x64xf16>
!kv = !pto.tile_buf<right, 64x64xf16>
!acc = !pto.tile_buf<acc, 128x64xf32>
!weights_mat = !pto.tile_buf<mat, 128x64xf16>
!half = !pto.tile_buf<vec, 64x64xf32>
!narrow = !pto.tile_buf<vec, 64x64xf16>
!column = !pto.tile_buf<vec, 64x1xf32, blayout=col_major>
// Scores and weights have one valid column for each key of the step.
!scores = !pto.tile_buf<vec, 64x64xf32, valid=64x?>
!weights = !pto.tile_buf<left, 128x64xf16, valid=128x?>
!ptr = !pto.ptr<f16>
!slots = !pto.ptr<f32>
!view = !pto.tensor_view<?x?xf16>
!q_window = !pto.partition_tensor_view<128x64xf16>
!window = !pto.partition_tensor_view<64x64xf16>

func.func private @load_keys(%kt_view: !view, %key: index, %k_mat: !kv_mat) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %k_window = pto.partition_view %kt_view, offsets = [%c0, %key], sizes = [%c64, %c64] : !view -> !window
  pto.tload ins(%k_window : !window) outs(%k_mat : !kv_mat)
  return
}

func.func private @send_scores(%q_tile: !q, %k_mat: !kv_mat, %k_tile: !kv, %products: !acc) {
  pto.tmov ins(%k_mat : !kv_mat) outs(%k_tile : !kv)
  pto.tmatmul ins(%q_tile, %k_tile : !q, !kv) outs(%products : !acc)
  pto.tpush_to_aiv(%products : !acc) {id = 0, split = 1}
  return
}

func.func private @cube(%q: !ptr, %k: !ptr, %v: !ptr, %queries: index, %keys: index, %row: index,
                        %score_slots: !slots, %value_slots: !slots)
    attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %score_buffer = pto.import_reserved_buffer {name = "scores", peer_func = @vector} -> i32
  %weight_buffer = pto.reserve_buffer {name = "weights", size = 131072, location = <mat>, auto = true} -> i32
  %value_buffer = pto.import_reserved_buffer {name = "values", peer_func = @vector} -> i32
  pto.aic_initialize_pipe {id = 0, dir_mask = 3, slot_size = 32768}
      (gm_slot_buffer = %score_slots : !slots, c2v_consumer_buf = %score_buffer : i32,
       v2c_consumer_buf = %weight_buffer : i32)
  %values = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 32768, slot_num = 4, local_slot_num = 1}
      (%value_slots : !slots, %value_buffer : i32) -> !pto.pipe

  %q_view = pto.make_tensor_view %q, shape = [%queries, %c64], strides = [%c64, %c1] : !view
  %kt_view = pto.make_tensor_view %k, shape = [%c64, %keys], strides = [%c1, %c64] : !view
  %v_view = pto.make_tensor_view %v, shape = [%keys, %c64], strides = [%c64, %c1] : !view
  %q_tile = pto.alloc_tile : !q
  %k_mat = pto.alloc_tile : !kv_mat
  %k_tile = pto.alloc_tile : !kv
  %products = pto.alloc_tile : !acc
  %q_window = pto.partition_view %q_view, offsets = [%row, %c0], sizes = [%c128, %c64] : !view -> !q_window
  pto.tload ins(%q_window : !q_window) outs(%q_tile : !q)

  %second_mat = pto.alloc_tile : !kv_mat
  call @load_keys(%kt_view, %c0, %k_mat) : (!view, index, !kv_mat) -> ()
  call @load_keys(%kt_view, %c64, %second_mat) : (!view, index, !kv_mat) -> ()
  call @send_scores(%q_tile, %k_mat, %k_tile, %products) : (!q, !kv_mat, !kv, !acc) -> ()
  call @send_scores(%q_tile, %second_mat, %k_tile, %products) : (!q, !kv_mat, !kv, !acc) -> ()

  scf.for %key = %c0 to %keys step %c64 {
    %ahead = arith.addi %key, %c128 : index
    func.call @load_keys(%kt_view, %ahead, %k_mat) : (!view, index, !kv_mat) -> ()
    func.call @send_scores(%q_tile, %k_mat, %k_tile, %products) : (!q, !kv_mat, !kv, !acc) -> ()

    %left = arith.subi %keys, %key : index
    %v_mat = pto.alloc_tile : !kv_mat
    %v_tile = pto.alloc_tile : !kv
    %weights = pto.alloc_tile valid_col = %left : !weights
    %weighted = pto.alloc_tile : !acc
    %v_window = pto.partition_view %v_view, offsets = [%key, %c0], sizes = [%c64, %c64] : !view -> !window
    pto.tload ins(%v_window : !window) outs(%v_mat : !kv_mat)
    %slot = pto.tpop_from_aiv {id = 0, split = 1} -> !weights_mat
    pto.tmov ins(%slot : !weights_mat) outs(%weights : !weights)
    pto.tfree_from_aiv {id = 0, split = 1}
    pto.tmov ins(%v_mat : !kv_mat) outs(%v_tile : !kv)
    pto.tmatmul ins(%weights, %v_tile : !weights, !kv) outs(%weighted : !acc)
    pto.tpush(%weighted, %values : !acc, !pto.pipe) {split = 1}
  }
  return
}

func.func private @vector(%o: !ptr, %queries: index, %keys: index, %row: index, %scale: f32,
                          %score_slots: !slots, %value_slots: !slots)
    attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %score_buffer = pto.reserve_buffer {name = "scores", size = 65536, location = <vec>, auto = true} -> i32
  %weight_buffer = pto.import_reserved_buffer {name = "weights", peer_func = @cube} -> i32
  %value_buffer = pto.reserve_buffer {name = "values", size = 16384, location = <vec>, auto = true} -> i32
  pto.aiv_initialize_pipe {id = 0, dir_mask = 3, slot_size = 32768}
      (gm_slot_buffer = %score_slots : !slots, c2v_consumer_buf = %score_buffer : i32,
       v2c_consumer_buf = %weight_buffer : i32)
  %values = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 32768, slot_num = 4, local_slot_num = 1}
      (%value_slots : !slots, %value_buffer : i32) -> !pto.pipe

  %out = pto.alloc_tile : !half
  %max = pto.alloc_tile : !column
  %sum = pto.alloc_tile : !column
  %narrow = pto.alloc_tile : !narrow
  pto.texpands ins(%zero : f32) outs(%out : !half)
  pto.texpands ins(%zero : f32) outs(%sum : !column)
  pto.texpands ins(%minus_infinity : f32) outs(%max : !column)

  scf.for %key = %c0 to %keys step %c64 {
    %left = arith.subi %keys, %key : index
    %scores = pto.alloc_tile valid_col = %left : !scores
    %slot = pto.tpop_from_aic {id = 0, split = 1} -> !half
    pto.tmuls ins(%slot, %scale : !half, f32) outs(%scores : !scores)
    pto.tfree_from_aic {id = 0, split = 1}

    // Raise each row's maximum, and shrink what was summed under the old one.
    %new_max = pto.alloc_tile : !column
    %shrink = pto.alloc_tile : !column
    pto.trowmax ins(%scores : !scores) outs(%new_max : !column)
    pto.tmax ins(%new_max, %max : !column, !column) outs(%new_max : !column)
    pto.tsub ins(%max, %new_max : !column, !column) outs(%shrink : !column)
    pto.texp ins(%shrink : !column) outs(%shrink : !column)
    pto.tmov ins(%new_max : !column) outs(%max : !column)
    pto.tmul ins(%sum, %shrink : !column, !column) outs(%sum : !column)
    pto.trowexpandmul ins(%out, %shrink : !half, !column) outs(%out : !half)

    %step_sum = pto.alloc_tile : !column
    pto.trowexpandsub ins(%scores, %max : !scores, !column) outs(%scores : !scores)
    pto.texp ins(%scores : !scores) outs(%scores : !scores)
    pto.trowsum ins(%scores : !scores) outs(%step_sum : !column)
    pto.tadd ins(%sum, %step_sum : !column, !column) outs(%sum : !column)
    pto.tcvt ins(%scores : !scores) outs(%narrow : !narrow)
    pto.tpush_to_aic(%narrow : !narrow) {id = 0, split = 1}

    %step_out = pto.alloc_tile : !half
    pto.tpop(%step_out, %values : !half, !pto.pipe) {split = 1}
    pto.tfree(%values : !pto.pipe) {split = 1}
    pto.tadd ins(%out, %step_out : !half, !half) outs(%out : !half)
  }

  // The cube has run two steps past the last key, where the keys load as zeros.
  scf.for %spare = %c0 to %c2 step %c1 {
    %slot = pto.tpop_from_aic {id = 0, split = 1} -> !half
    pto.tfree_from_aic {id = 0, split = 1}
  }

  %subblock64 = pto.get_subblock_idx
  %subblock = arith.index_cast %subblock64 : i64 to index
  %skipped = arith.muli %subblock, %c64 : index
  %own_row = arith.addi %row, %skipped : index
  %o_view = pto.make_tensor_view %o, shape = [%queries, %c64], strides = [%c64, %c1] : !view
  %o_window = pto.partition_view %o_view, offsets = [%own_row, %c0], sizes = [%c64, %c64] : !view -> !window
  pto.trecip ins(%sum : !column) outs(%sum : !column)
  pto.trowexpandmul ins(%out, %sum : !half, !column) outs(%out : !half)
  pto.tcvt ins(%out : !half) outs(%narrow : !narrow)
  pto.tstore ins(%narrow : !narrow) outs(%o_window : !window)
  return
}

func.func @flash_attention_queues(%q: !ptr, %k: !ptr, %v: !ptr, %o: !ptr, %queries32: i32, %keys32: i32,
                                  %scale: f32, %slots: !slots) attributes {pto.entry} {
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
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

  // Twelve slots of 8192 elements, of which the first eight are for scores and weights.
  %eight_slots = arith.constant 65536 : index
  %twelve_slots = arith.constant 98304 : index
  %first_slot = arith.muli %block, %twelve_slots : index
  %score_slots = pto.addptr %slots, %first_slot : !slots -> !slots
  %value_slots = pto.addptr %score_slots, %eight_slots : !slots -> !slots

  call @cube(%q_head, %k_head, %v_head, %queries, %keys, %row, %score_slots, %value_slots)
      : (!ptr, !ptr, !ptr, index, index, index, !slots, !slots) -> ()
  call @vector(%o_head, %queries, %keys, %row, %scale, %score_slots, %value_slots)
      : (!ptr, index, index, index, f32, !slots, !slots) -> ()
  return
}
