#layout = #ptogpu.layout<registers = [[0, 1], [0, 2], [0, 16, 3]], lanes = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]], waves = [[0, 0]]>
"builtin.module"() ({
  "builtin.module"() ({
    "func.func"() <{function_type = (!pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<f32>, index) -> (), sym_name = "add"}> ({
    ^bb0(%arg292: !pto.ptr<f32>, %arg293: !pto.ptr<f32>, %arg294: !pto.ptr<f32>, %arg295: index):
      %97 = "arith.constant"() <{value = 0 : index}> : () -> index
      %98 = "arith.constant"() <{value = 1 : index}> : () -> index
      %99 = "arith.constant"() <{value = 16 : index}> : () -> index
      %100 = "arith.constant"() <{value = 64 : index}> : () -> index
      %101 = "pto.get_block_idx"() : () -> i64
      %102 = "arith.index_cast"(%101) : (i64) -> index
      %103 = "arith.muli"(%102, %99) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %104 = "pto.make_tensor_view"(%arg292, %arg295, %100, %100, %98) : (!pto.ptr<f32>, index, index, index, index) -> !pto.tensor_view<?x?xf32>
      %105 = "pto.make_tensor_view"(%arg293, %arg295, %100, %100, %98) : (!pto.ptr<f32>, index, index, index, index) -> !pto.tensor_view<?x?xf32>
      %106 = "pto.make_tensor_view"(%arg294, %arg295, %100, %100, %98) : (!pto.ptr<f32>, index, index, index, index) -> !pto.tensor_view<?x?xf32>
      %107 = "pto.partition_view"(%104, %103, %97, %99, %100) : (!pto.tensor_view<?x?xf32>, index, index, index, index) -> !pto.partition_tensor_view<16x64xf32>
      %108 = "pto.partition_view"(%105, %103, %97, %99, %100) : (!pto.tensor_view<?x?xf32>, index, index, index, index) -> !pto.partition_tensor_view<16x64xf32>
      %109 = "pto.partition_view"(%106, %103, %97, %99, %100) : (!pto.tensor_view<?x?xf32>, index, index, index, index) -> !pto.partition_tensor_view<16x64xf32>
      %110 = "pto.alloc_tile"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> !pto.tile_buf<vec, 16x64xf32>
      %111 = "pto.alloc_tile"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> !pto.tile_buf<vec, 16x64xf32>
      "pto.tload"(%107, %110) : (!pto.partition_tensor_view<16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) -> ()
      "pto.tload"(%108, %111) : (!pto.partition_tensor_view<16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) -> ()
      "pto.tadd"(%110, %111, %110) : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) -> ()
      "pto.tstore"(%110, %109) : (!pto.tile_buf<vec, 16x64xf32>, !pto.partition_tensor_view<16x64xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "func.func"() <{function_type = (!pto.ptr<f32>, !pto.tile_buf<vec, 16x64xf32>, memref<256xi64>) -> (), sym_name = "reserved_buffers"}> ({
    ^bb0(%arg289: !pto.ptr<f32>, %arg290: !pto.tile_buf<vec, 16x64xf32>, %arg291: memref<256xi64>):
      "pto.set_ffts"(%arg291) : (memref<256xi64>) -> ()
      %94 = "pto.reserve_buffer"() {auto = true, location = #pto.address_space<vec>, name = "q", size = 2048 : i64} : () -> i32
      %95 = "pto.import_reserved_buffer"() {name = "q", peer_func = @consumer} : () -> i32
      "pto.aic_initialize_pipe"(%arg289, %94, %95) <{inputNames = ["gm_slot_buffer", "c2v_consumer_buf", "v2c_consumer_buf"]}> {dir_mask = 1 : i64, id = 1 : i64, slot_size = 512 : i64} : (!pto.ptr<f32>, i32, i32) -> ()
      "pto.tpush_to_aiv"(%arg290) {id = 1 : i64, split = 0 : i64} : (!pto.tile_buf<vec, 16x64xf32>) -> ()
      %96 = "pto.tpop_from_aic"() {split = 1 : i64} : () -> !pto.tile_buf<vec, 16x64xf32>
      "pto.tfree_from_aic"() {split = 1 : i64} : () -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tensor_view<?x?xf32>) -> (), sym_name = "tensor_slots"}> ({
    ^bb0(%arg288: !pto.tensor_view<?x?xf32>):
      "pto.aiv_initialize_pipe"(%arg288) <{inputNames = ["gm_slot_tensor"]}> {nosplit = true} : (!pto.tensor_view<?x?xf32>) -> ()
      %93 = "pto.talloc_to_aic"() {split = 0 : i64} : () -> !pto.tensor_view<?x?xf32>
      "pto.tfree_from_aiv"(%93) {split = 0 : i64} : (!pto.tensor_view<?x?xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.ptr<f32>, i32, !pto.tile_buf<vec, 16x64xf32>) -> (), sym_name = "handle"}> ({
    ^bb0(%arg285: !pto.ptr<f32>, %arg286: i32, %arg287: !pto.tile_buf<vec, 16x64xf32>):
      %92 = "pto.initialize_l2g2l_pipe"(%arg285, %arg286) <{inputNames = ["", ""]}> {dir_mask = 1 : i64} : (!pto.ptr<f32>, i32) -> !pto.pipe
      "pto.tpush"(%arg287, %92) {split = 0 : i64} : (!pto.tile_buf<vec, 16x64xf32>, !pto.pipe) -> ()
      "pto.tpop"(%arg287, %92) {split = 0 : i64} : (!pto.tile_buf<vec, 16x64xf32>, !pto.pipe) -> ()
      "pto.tfree"(%92) {split = 0 : i64} : (!pto.pipe) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "func.func"() <{function_type = (index) -> (), sym_name = "flag_spellings"}> ({
    ^bb0(%arg284: index):
      "pto.set_flag"() <{dstPipe = #pto.pipe<PIPE_V>, eventId = #pto.event<EVENT_ID2>, srcPipe = #pto.pipe<PIPE_MTE3>}> : () -> ()
      "pto.set_flag"() <{dstPipe = #pto.pipe<PIPE_V>, eventId = #pto.event<EVENT_ID2>, srcPipe = #pto.pipe<PIPE_MTE3>}> : () -> ()
      "pto.set_flag"() <{dstPipe = #pto.pipe<PIPE_V>, eventId = #pto.event<EVENT_ID2>, srcPipe = #pto.pipe<PIPE_MTE3>}> : () -> ()
      "pto.set_flag"() <{dstPipe = #pto.pipe<PIPE_V>, eventId = #pto.event<EVENT_ID2>, srcPipe = #pto.pipe<PIPE_MTE3>}> : () -> ()
      "pto.set_flag"() <{dstPipe = #pto.pipe<PIPE_V>, eventId = #pto.event<EVENT_ID2>, srcPipe = #pto.pipe<PIPE_MTE3>}> : () -> ()
      "pto.wait_flag"() <{dstPipe = #pto.pipe<PIPE_M>, eventId = #pto.event<EVENT_ID0>, srcPipe = #pto.pipe<PIPE_MTE1>}> : () -> ()
      "pto.wait_flag"() <{dstPipe = #pto.pipe<PIPE_MTE2>, eventId = #pto.event<EVT_IN_FWD_0>, srcPipe = #pto.pipe<PIPE_FIX>}> : () -> ()
      "pto.set_flag"(%arg284) <{dstPipe = #pto.pipe<PIPE_V>, srcPipe = #pto.pipe<PIPE_S>}> : (index) -> ()
      "pto.wait_flag"(%arg284) <{dstPipe = #pto.pipe<PIPE_V>, srcPipe = #pto.pipe<PIPE_S>}> : (index) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = () -> (), sym_name = "barriers"}> ({
      "pto.barrier"() <{pipe = #pto.pipe<PIPE_ALL>}> : () -> ()
      "pto.barrier"() <{pipe = #pto.pipe<PIPE_V>}> : () -> ()
      "pto.barrier"() <{pipe = #pto.pipe<PIPE_V>}> : () -> ()
      "pto.barrier"() <{pipe = #pto.pipe<PIPE_V>}> : () -> ()
      "pto.mem_bar"() <{kind = #pto.mem_bar<VST_VLD>}> : () -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) -> (), sym_name = "tsync_does_not_take_the_next_result"}> ({
    ^bb0(%arg282: !pto.tile_buf<vec, 16x64xf32>, %arg283: !pto.tile_buf<vec, 16x64xf32>):
      "pto.tsync"() : () -> ()
      %90 = "arith.constant"() <{value = 0 : i32}> : () -> i32
      "pto.tsync"() : () -> ()
      %91:2 = "arith.addui_extended"(%90, %90) : (i32, i32) -> (i32, i1)
      "pto.tsync"(%arg282, %arg283) : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xf32>, index, i1) -> (), sym_name = "carried_event"}> ({
    ^bb0(%arg277: !pto.tile_buf<vec, 16x64xf32>, %arg278: index, %arg279: i1):
      "pto.assume"(%arg279) : (i1) -> ()
      %87 = "pto.completed_event"() : () -> !pto.event
      %88 = "scf.for"(%arg278, %arg278, %arg278, %87) ({
      ^bb0(%arg280: index, %arg281: !pto.event):
        %89 = "pto.tneg"(%arg277, %arg277, %arg281) : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>, !pto.event) -> !pto.event
        "scf.yield"(%89) : (!pto.event) -> ()
      }) : (index, index, index, !pto.event) -> !pto.event
      "func.return"() : () -> ()
    }) : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "func.func"() <{function_type = (!pto.partition_tensor_view<16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) -> (), sym_name = "events"}> ({
    ^bb0(%arg275: !pto.partition_tensor_view<16x64xf32>, %arg276: !pto.tile_buf<vec, 16x64xf32>):
      %85 = "pto.tload"(%arg275, %arg276) : (!pto.partition_tensor_view<16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) -> !pto.event
      %86 = "pto.trowexpandmul"(%arg276, %arg276, %arg276, %85) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 1>}> {tag} : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>, !pto.event) -> !pto.event
      "pto.tstore"(%arg276, %arg275, %85, %86) : (!pto.tile_buf<vec, 16x64xf32>, !pto.partition_tensor_view<16x64xf32>, !pto.event, !pto.event) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x32xf32>, !pto.tile_buf<vec, 16x64xi32>, !pto.tile_buf<vec, 16x32xui8>, f32, i32) -> (), sym_name = "attributes_inside_ins"}> ({
    ^bb0(%arg269: !pto.tile_buf<vec, 16x64xf32>, %arg270: !pto.tile_buf<vec, 16x32xf32>, %arg271: !pto.tile_buf<vec, 16x64xi32>, %arg272: !pto.tile_buf<vec, 16x32xui8>, %arg273: f32, %arg274: i32):
      "pto.tcvt"(%arg269, %arg271) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>, rmode = #pto.round_mode<FLOOR>, satmode = #pto.saturation_mode<OFF>}> : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xi32>) -> ()
      "pto.tgather"(%arg269, %arg270) <{maskPattern = #pto.mask_pattern<P1010>}> : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x32xf32>) -> ()
      "pto.tcmp"(%arg269, %arg273, %arg272) <{cmpMode = #pto.cmp<lt>}> : (!pto.tile_buf<vec, 16x64xf32>, f32, !pto.tile_buf<vec, 16x32xui8>) -> ()
      "pto.tci"(%arg274, %arg271) <{descending = true, operandSegmentSizes = array<i32: 1, 0, 1, 0>}> : (i32, !pto.tile_buf<vec, 16x64xi32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x1xf32, blayout=col_major>, !pto.tile_buf<vec, 16x32xui8>) -> (), sym_name = "scratch_is_optional"}> ({
    ^bb0(%arg266: !pto.tile_buf<vec, 16x64xf32>, %arg267: !pto.tile_buf<vec, 16x1xf32, blayout=col_major>, %arg268: !pto.tile_buf<vec, 16x32xui8>):
      "pto.trowmax"(%arg266, %arg266, %arg267) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x1xf32, blayout=col_major>) -> ()
      "pto.trowsum"(%arg266, %arg267) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x1xf32, blayout=col_major>) -> ()
      "pto.tcolsum"(%arg266, %arg266, %arg266) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> {isBinary = true} : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) -> ()
      "pto.tsel"(%arg268, %arg266, %arg266, %arg266, %arg266) <{operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0>}> : (!pto.tile_buf<vec, 16x32xui8>, !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xf32>, !pto.ptr<f32>, index) -> (), sym_name = "single_elements"}> ({
    ^bb0(%arg263: !pto.tile_buf<vec, 16x64xf32>, %arg264: !pto.ptr<f32>, %arg265: index):
      %82 = "pto.tgetval"(%arg263, %arg265) : (!pto.tile_buf<vec, 16x64xf32>, index) -> f32
      %83:2 = "pto.tgetval"(%arg263, %arg265) : (!pto.tile_buf<vec, 16x64xf32>, index) -> (f32, !pto.event)
      "pto.tsetval"(%arg265, %82, %arg263) : (index, f32, !pto.tile_buf<vec, 16x64xf32>) -> ()
      %84 = "pto.load_scalar"(%arg264, %arg265) : (!pto.ptr<f32>, index) -> f32
      "pto.store_scalar"(%84, %arg264, %arg265, %83#1) : (f32, !pto.ptr<f32>, index, !pto.event) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<left, 16x32x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 16x2xf8E8M0FNU, fractal=32>, !pto.tile_buf<right, 64x32xf8E4M3FN>, !pto.tile_buf<scaling, 2x32xui8>, !pto.tile_buf<acc, 16x32xf32>) -> (), sym_name = "scaled_matmul"}> ({
    ^bb0(%arg258: !pto.tile_buf<left, 16x32x!pto.f4E2M1x2>, %arg259: !pto.tile_buf<scaling, 16x2xf8E8M0FNU, fractal=32>, %arg260: !pto.tile_buf<right, 64x32xf8E4M3FN>, %arg261: !pto.tile_buf<scaling, 2x32xui8>, %arg262: !pto.tile_buf<acc, 16x32xf32>):
      "pto.tget_scale_addr"(%arg258, %arg259) : (!pto.tile_buf<left, 16x32x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 16x2xf8E8M0FNU, fractal=32>) -> ()
      "pto.tmatmul.mx.acc"(%arg262, %arg258, %arg259, %arg260, %arg261, %arg262) : (!pto.tile_buf<acc, 16x32xf32>, !pto.tile_buf<left, 16x32x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 16x2xf8E8M0FNU, fractal=32>, !pto.tile_buf<right, 64x32xf8E4M3FN>, !pto.tile_buf<scaling, 2x32xui8>, !pto.tile_buf<acc, 16x32xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "func.func"() <{function_type = (!pto.ptr<f16>, !pto.ptr<f32>, !pto.ptr<f32, ub>, !pto.ptr<f32, ub>, !pto.ptr<i8, l1>, !pto.ptr<ui8, l0a>) -> (), sym_name = "pointers"}> ({
    ^bb0(%arg252: !pto.ptr<f16>, %arg253: !pto.ptr<f32>, %arg254: !pto.ptr<f32, ub>, %arg255: !pto.ptr<f32, ub>, %arg256: !pto.ptr<i8, l1>, %arg257: !pto.ptr<ui8, l0a>):
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.ptr<!pto.f4E2M1x2>, !pto.ptr<f8E8M0FNU>, !pto.ptr<f4E2M1FN>, !pto.ptr<!pto.f4E1M2x2>) -> (), sym_name = "low_precision", sym_visibility = "private"}> ({
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tensor_view<?x?xf16>, !pto.tensor_view<1x1x1x8x64xf32>, !pto.partition_tensor_view<16x?xbf16>) -> (), sym_name = "views", sym_visibility = "private"}> ({
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 8x64xf32, valid=8x?>) -> (), sym_name = "long_form", sym_visibility = "private"}> ({
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<acc, 32x64xf32, blayout=col_major, slayout=row_major, fractal=1024>, !pto.tile_buf<vec, 8x64xf32, valid=?x?, pad=2>, !pto.tile_buf<left, 16x32x!pto.f4E2M1x2, valid=0x32>) -> (), sym_name = "short_form", sym_visibility = "private"}> ({
    }) : () -> ()
    "func.func"() <{function_type = (!pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32>, count=3>, !pto.vreg<128xbf16>, !pto.mask<b16>, !pto.mask, !pto.event, !pto.pipe) -> (), sym_name = "others", sym_visibility = "private"}> ({
    }) : () -> ()
    "func.func"() <{function_type = () -> (), sym_name = "attributes", sym_visibility = "private"}> ({
    }) {a = #pto.round_mode<CAST_RINT>, b = #pto.round_mode<FLOOR>, c = #pto.saturation_mode<ON>, d = #pto.pipe<PIPE_MTE2>, e = #pto.pipe<PIPE_V>, f = #pto.layout<mx_a_zz>, g = #pto.event<EVENT_ID3>, pto.kernel_kind = #pto.kernel_kind<cube>, pto.tuning = 3 : i64} : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "func.func"() <{function_type = (!pto.ptr<f32>, !pto.ptr<f32, ub>, i64, i64) -> (), sym_name = "copies"}> ({
    ^bb0(%arg248: !pto.ptr<f32>, %arg249: !pto.ptr<f32, ub>, %arg250: i64, %arg251: i64):
      "pto.copy_gm_to_ubuf"(%arg248, %arg249, %arg250) : (!pto.ptr<f32>, !pto.ptr<f32, ub>, i64) -> ()
      "pto.copy_gm_to_ubuf"(%arg248, %arg249, %arg250) : (!pto.ptr<f32>, !pto.ptr<f32, ub>, i64) -> ()
      "pto.copy_gm_to_ubuf"(%arg248, %arg249, %arg250, %arg250, %arg250, %arg251) : (!pto.ptr<f32>, !pto.ptr<f32, ub>, i64, i64, i64, i64) -> ()
      "pto.copy_ubuf_to_gm"(%arg249, %arg248, %arg250, %arg250, %arg250, %arg251) : (!pto.ptr<f32, ub>, !pto.ptr<f32>, i64, i64, i64, i64) -> ()
      "pto.copy_ubuf_to_gm"(%arg249, %arg248, %arg250, %arg250, %arg250, %arg251) : (!pto.ptr<f32, ub>, !pto.ptr<f32>, i64, i64, i64, i64) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.ptr<f32, ub>, index, i32, f32) -> (), sym_name = "registers"}> ({
    ^bb0(%arg244: !pto.ptr<f32, ub>, %arg245: index, %arg246: i32, %arg247: f32):
      %72 = "pto.pset_b32"() <{pattern = "PAT_ALL"}> : () -> !pto.mask<b32>
      %73:2 = "pto.plt_b16"(%arg246) : (i32) -> (!pto.mask, i32)
      %74 = "pto.vlds"(%arg244, %arg245) <{dist = "BRC_B32"}> : (!pto.ptr<f32, ub>, index) -> !pto.vreg<64xf32>
      %75:2 = "pto.vlds"(%arg244, %arg245) : (!pto.ptr<f32, ub>, index) -> (!pto.vreg<64xf32>, !pto.ptr<f32, ub>)
      %76 = "pto.vadd"(%74, %75#0, %72) : (!pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32>) -> !pto.vreg<64xf32>
      %77 = "pto.vmuls"(%74, %arg247) : (!pto.vreg<64xf32>, f32) -> !pto.vreg<64xf32>
      %78 = "pto.vdup"(%arg247) : (f32) -> !pto.vreg<64xf32>
      %79 = "pto.vcmp"(%74, %arg247, %72) <{cmp_mode = "lt"}> : (!pto.vreg<64xf32>, f32, !pto.mask<b32>) -> !pto.mask<b32>
      %80 = "pto.vci"(%arg246) <{order = "DESC"}> : (i32) -> !pto.vreg<64xi32>
      %81 = "pto.vcvt"(%74) <{part = "ODD", rnd = "Z", sat = "SAT"}> : (!pto.vreg<64xf32>) -> !pto.vreg<128xf16>
      "pto.vsts"(%76, %arg244, %arg245, %72) <{dist = "1PT_B32"}> : (!pto.vreg<64xf32>, !pto.ptr<f32, ub>, index, !pto.mask<b32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "func.func"() <{function_type = (!pto.ptr<f16>, index) -> (), sym_name = "gm_views"}> ({
    ^bb0(%arg242: !pto.ptr<f16>, %arg243: index):
      %66 = "arith.constant"() <{value = 16 : index}> : () -> index
      %67 = "pto.addptr"(%arg242, %arg243) : (!pto.ptr<f16>, index) -> !pto.ptr<f16>
      %68 = "pto.make_tensor_view"(%67, %arg243, %arg243, %arg243, %arg243) <{layout = #pto.layout<dn>}> : (!pto.ptr<f16>, index, index, index, index) -> !pto.tensor_view<?x?xf16>
      %69 = "pto.make_tensor_view"(%arg242, %arg243, %arg243) : (!pto.ptr<f16>, index, index) -> !pto.tensor_view<?xf16>
      %70 = "pto.partition_view"(%68, %arg243, %arg243, %66, %arg243) : (!pto.tensor_view<?x?xf16>, index, index, index, index) -> !pto.partition_tensor_view<16x?xf16>
      %71 = "pto.partition_view"(%69, %arg243, %arg243) : (!pto.tensor_view<?xf16>, index, index) -> !pto.partition_tensor_view<1x4096xf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (i64, index) -> (), sym_name = "tiles"}> ({
    ^bb0(%arg240: i64, %arg241: index):
      %52 = "arith.constant"() <{value = 0 : index}> : () -> index
      %53 = "arith.constant"() <{value = 8 : index}> : () -> index
      %54 = "pto.alloc_tile"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> !pto.tile_buf<vec, 16x64xf32>
      %55 = "pto.alloc_tile"(%arg240, %arg241, %arg241) <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (i64, index, index) -> !pto.tile_buf<vec, 16x64xf32, valid=?x?>
      %56 = "pto.subview"(%54, %52, %arg241) : (!pto.tile_buf<vec, 16x64xf32>, index, index) -> !pto.tile_buf<vec, 1x32xf32>
      %57 = "pto.subview"(%55, %52, %arg241) : (!pto.tile_buf<vec, 16x64xf32, valid=?x?>, index, index) -> !pto.tile_buf<vec, 1x32xf32, valid=?x?>
      %58 = "pto.alloc_tile"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> !pto.tile_buf<vec, 16x64xf32, valid=10x40>
      %59 = "pto.subview"(%58, %53, %arg241) : (!pto.tile_buf<vec, 16x64xf32, valid=10x40>, index, index) -> !pto.tile_buf<vec, 8x32xf32, valid=2x?>
      %60 = "pto.subview"(%54, %arg241, %arg241, %arg241, %arg241) : (!pto.tile_buf<vec, 16x64xf32>, index, index, index, index) -> !pto.tile_buf<vec, 8x8xf32, valid=?x?>
      %61 = "pto.treshape"(%54) : (!pto.tile_buf<vec, 16x64xf32>) -> !pto.tile_buf<vec, 1x2048xf16>
      "pto.treshape.copy"(%54, %55) : (!pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32, valid=?x?>) -> ()
      "pto.set_validshape"(%55, %arg241, %arg241) : (!pto.tile_buf<vec, 16x64xf32, valid=?x?>, index, index) -> ()
      %62 = "pto.tile_buf_addr"(%54) : (!pto.tile_buf<vec, 16x64xf32>) -> !pto.ptr<f32, ub>
      %63 = "pto.castptr"(%arg240) : (i64) -> !pto.ptr<f32, ub>
      %64 = "pto.alloc_multi_tile"(%arg241, %arg241) <{operandSegmentSizes = array<i32: 0, 1, 1>}> : (index, index) -> !pto.multi_tile_buf<!pto.tile_buf<vec, 16x64xf32, valid=?x?>, count=2>
      %65 = "pto.multi_tile_get"(%64, %arg241) : (!pto.multi_tile_buf<!pto.tile_buf<vec, 16x64xf32, valid=?x?>, count=2>, index) -> !pto.tile_buf<vec, 16x64xf32, valid=?x?>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = () -> (), sym_name = "structure"}> ({
      "pto.section.cube"() ({
        %50 = "pto.get_block_idx"() : () -> i64
        %51 = "pto.get_block_num"() : () -> i64
        "pto.yield"() : () -> ()
      }) : () -> ()
      "pto.section.vector"() ({
        %48 = "pto.get_subblock_idx"() : () -> i64
        %49 = "pto.get_subblock_num"() : () -> i64
        "pto.vecscope"() ({
          "pto.yield"() : () -> ()
        }) : () -> ()
        "pto.yield"() : () -> ()
      }) : () -> ()
      "func.return"() : () -> ()
    }) : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "func.func"() <{function_type = (!llvm.ptr<1>, index, i32, tensor<16x48xbf16, #layout>) -> (), sym_name = "memory"}> ({
    ^bb0(%arg236: !llvm.ptr<1>, %arg237: index, %arg238: i32, %arg239: tensor<16x48xbf16, #layout>):
      %41 = "arith.constant"() <{value = 0 : index}> : () -> index
      %42 = "arith.constant"() <{value = 1 : index}> : () -> index
      %43 = "arith.constant"() <{value = 64 : index}> : () -> index
      %44 = "ptogpu.window"(%arg236, %41, %arg237, %arg237, %arg237, %42, %41, %41, %43, %43) : (!llvm.ptr<1>, index, index, index, index, index, index, index, index, index) -> !ptogpu.window
      %45 = "ptogpu.alloc"() <{address = 256 : i32, bytes = 8192 : i64, staging}> : () -> !ptogpu.buffer
      %46 = "ptogpu.view"(%45, %41) : (!ptogpu.buffer, index) -> !ptogpu.view<64x64xbf16, swizzle = [1, 2, 4]>
      "ptogpu.copy"(%44, %46, %43, %43, %arg238) <{operandSegmentSizes = array<i32: 1, 1, 2, 1>}> : (!ptogpu.window, !ptogpu.view<64x64xbf16, swizzle = [1, 2, 4]>, index, index, i32) -> ()
      "ptogpu.barrier"() <{leaving = 2 : i32}> : () -> ()
      %47 = "ptogpu.read"(%46, %arg237, %41, %43, %arg237) <{overhang}> : (!ptogpu.view<64x64xbf16, swizzle = [1, 2, 4]>, index, index, index, index) -> tensor<16x64xbf16>
      "ptogpu.store"(%arg239, %44) <{swaps = array<i32: 4>}> : (tensor<16x48xbf16, #layout>, !ptogpu.window) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (tensor<16x64xbf16>, tensor<16x16xf32>, index) -> tensor<16x8xi64>, sym_name = "registers"}> ({
    ^bb0(%arg233: tensor<16x64xbf16>, %arg234: tensor<16x16xf32>, %arg235: index):
      %35 = "ptogpu.transpose"(%arg233) : (tensor<16x64xbf16>) -> tensor<64x16xbf16>
      %36 = "ptogpu.mma"(%arg233, %35, %arg234, %arg235) <{exchanged}> : (tensor<16x64xbf16>, tensor<64x16xbf16>, tensor<16x16xf32>, index) -> tensor<16x16xf32>
      %37 = "ptogpu.reduce"(%36, %arg235) <{dim = 1 : i32, kind = 0 : i64}> : (tensor<16x16xf32>, index) -> tensor<16x1xf32>
      %38 = "ptogpu.broadcast"(%37) : (tensor<16x1xf32>) -> tensor<16x16xf32>
      %39 = "ptogpu.merge"(%38, %arg234, %arg235, %arg235) : (tensor<16x16xf32>, tensor<16x16xf32>, index, index) -> tensor<16x16xf32>
      %40 = "ptogpu.repack"(%39) : (tensor<16x16xf32>) -> tensor<16x8xi64>
      "func.return"(%40) : (tensor<16x8xi64>) -> ()
    }) : () -> ()
  }) : () -> ()
  "builtin.module"() ({
    "func.func"() <{function_type = (!pto.tile_buf<vec, 8x64xf32>, !pto.tile_buf<vec, 8x64xf32>) -> (), sym_name = "tmov"}> ({
    ^bb0(%arg231: !pto.tile_buf<vec, 8x64xf32>, %arg232: !pto.tile_buf<vec, 8x64xf32>):
      "pto.tmov"(%arg231, %arg232) : (!pto.tile_buf<vec, 8x64xf32>, !pto.tile_buf<vec, 8x64xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 32x8xui8>, !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 8x64xui8>, !pto.tile_buf<acc, 32x64xf32>) -> (), sym_name = "tmatmul_mx"}> ({
    ^bb0(%arg226: !pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, %arg227: !pto.tile_buf<scaling, 32x8xui8>, %arg228: !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, %arg229: !pto.tile_buf<scaling, 8x64xui8>, %arg230: !pto.tile_buf<acc, 32x64xf32>):
      "pto.tmatmul.mx"(%arg226, %arg227, %arg228, %arg229, %arg230) : (!pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 32x8xui8>, !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 8x64xui8>, !pto.tile_buf<acc, 32x64xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 32x8xui8>, !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 8x64xui8>, !pto.tile_buf<bias, 1x64xf32>, !pto.tile_buf<acc, 32x64xf32>) -> (), sym_name = "tmatmul_mx_bias"}> ({
    ^bb0(%arg220: !pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, %arg221: !pto.tile_buf<scaling, 32x8xui8>, %arg222: !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, %arg223: !pto.tile_buf<scaling, 8x64xui8>, %arg224: !pto.tile_buf<bias, 1x64xf32>, %arg225: !pto.tile_buf<acc, 32x64xf32>):
      "pto.tmatmul.mx.bias"(%arg220, %arg221, %arg222, %arg223, %arg224, %arg225) : (!pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 32x8xui8>, !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 8x64xui8>, !pto.tile_buf<bias, 1x64xf32>, !pto.tile_buf<acc, 32x64xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 100x24xbf16>, !pto.tile_buf<vec, 1x24xbf16>) -> (), sym_name = "tcolmin"}> ({
    ^bb0(%arg218: !pto.tile_buf<vec, 100x24xbf16>, %arg219: !pto.tile_buf<vec, 1x24xbf16>):
      "pto.tcolmin"(%arg218, %arg219) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 100x24xbf16>, !pto.tile_buf<vec, 1x24xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 100x24xbf16>, !pto.tile_buf<vec, 24x100xbf16>) -> (), sym_name = "ttrans"}> ({
    ^bb0(%arg216: !pto.tile_buf<vec, 100x24xbf16>, %arg217: !pto.tile_buf<vec, 24x100xbf16>):
      "pto.ttrans"(%arg216, %arg217) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 100x24xbf16>, !pto.tile_buf<vec, 24x100xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tabs"}> ({
    ^bb0(%arg214: !pto.tile_buf<vec, 16x64xbf16>, %arg215: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tabs"(%arg214, %arg215) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "trelu"}> ({
    ^bb0(%arg212: !pto.tile_buf<vec, 16x64xbf16>, %arg213: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.trelu"(%arg212, %arg213) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tsub"}> ({
    ^bb0(%arg209: !pto.tile_buf<vec, 16x64xbf16>, %arg210: !pto.tile_buf<vec, 16x64xbf16>, %arg211: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tsub"(%arg209, %arg210, %arg211) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tmul"}> ({
    ^bb0(%arg206: !pto.tile_buf<vec, 16x64xbf16>, %arg207: !pto.tile_buf<vec, 16x64xbf16>, %arg208: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tmul"(%arg206, %arg207, %arg208) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tmax"}> ({
    ^bb0(%arg203: !pto.tile_buf<vec, 16x64xbf16>, %arg204: !pto.tile_buf<vec, 16x64xbf16>, %arg205: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tmax"(%arg203, %arg204, %arg205) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tmin"}> ({
    ^bb0(%arg200: !pto.tile_buf<vec, 16x64xbf16>, %arg201: !pto.tile_buf<vec, 16x64xbf16>, %arg202: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tmin"(%arg200, %arg201, %arg202) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tprelu"}> ({
    ^bb0(%arg197: !pto.tile_buf<vec, 16x64xbf16>, %arg198: !pto.tile_buf<vec, 16x64xbf16>, %arg199: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tprelu"(%arg197, %arg198, %arg199) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "texp"}> ({
    ^bb0(%arg195: !pto.tile_buf<vec, 16x64xbf16>, %arg196: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.texp"(%arg195, %arg196) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tlog"}> ({
    ^bb0(%arg193: !pto.tile_buf<vec, 16x64xbf16>, %arg194: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tlog"(%arg193, %arg194) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "trsqrt"}> ({
    ^bb0(%arg191: !pto.tile_buf<vec, 16x64xbf16>, %arg192: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.trsqrt"(%arg191, %arg192) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "trecip"}> ({
    ^bb0(%arg189: !pto.tile_buf<vec, 16x64xbf16>, %arg190: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.trecip"(%arg189, %arg190) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tdiv"}> ({
    ^bb0(%arg186: !pto.tile_buf<vec, 16x64xbf16>, %arg187: !pto.tile_buf<vec, 16x64xbf16>, %arg188: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tdiv"(%arg186, %arg187, %arg188) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tsqrt"}> ({
    ^bb0(%arg184: !pto.tile_buf<vec, 16x64xbf16>, %arg185: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tsqrt"(%arg184, %arg185) : (!pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 2x128xbf16>, !pto.tile_buf<vec, 2x128xbf16, pad=2>) -> (), sym_name = "tfillpad"}> ({
    ^bb0(%arg182: !pto.tile_buf<vec, 2x128xbf16>, %arg183: !pto.tile_buf<vec, 2x128xbf16, pad=2>):
      "pto.tfillpad"(%arg182, %arg183) : (!pto.tile_buf<vec, 2x128xbf16>, !pto.tile_buf<vec, 2x128xbf16, pad=2>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 8x32xbf16, valid=?x?, blayout=col_major>, !pto.tile_buf<vec, 8x1xbf16>) -> (), sym_name = "trowmin"}> ({
    ^bb0(%arg180: !pto.tile_buf<vec, 8x32xbf16, valid=?x?, blayout=col_major>, %arg181: !pto.tile_buf<vec, 8x1xbf16>):
      "pto.trowmin"(%arg180, %arg181) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 8x32xbf16, valid=?x?, blayout=col_major>, !pto.tile_buf<vec, 8x1xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 8x16xbf16>, f32, !pto.tile_buf<vec, 8x16xbf16>) -> (), sym_name = "tadds"}> ({
    ^bb0(%arg177: !pto.tile_buf<vec, 8x16xbf16>, %arg178: f32, %arg179: !pto.tile_buf<vec, 8x16xbf16>):
      "pto.tadds"(%arg177, %arg178, %arg179) : (!pto.tile_buf<vec, 8x16xbf16>, f32, !pto.tile_buf<vec, 8x16xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (f32, !pto.tile_buf<vec, 16x64xbf16, valid=?x?>) -> (), sym_name = "texpands"}> ({
    ^bb0(%arg175: f32, %arg176: !pto.tile_buf<vec, 16x64xbf16, valid=?x?>):
      "pto.texpands"(%arg175, %arg176) : (f32, !pto.tile_buf<vec, 16x64xbf16, valid=?x?>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16, blayout=col_major>, index, index, !pto.tile_buf<vec, 16x64xbf16, valid=16x14>) -> (), sym_name = "textract"}> ({
    ^bb0(%arg171: !pto.tile_buf<vec, 16x64xbf16, blayout=col_major>, %arg172: index, %arg173: index, %arg174: !pto.tile_buf<vec, 16x64xbf16, valid=16x14>):
      "pto.textract"(%arg171, %arg172, %arg173, %arg174) : (!pto.tile_buf<vec, 16x64xbf16, blayout=col_major>, index, index, !pto.tile_buf<vec, 16x64xbf16, valid=16x14>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<left, 32x32xi8>, !pto.tile_buf<right, 32x32xi8>, !pto.tile_buf<acc, 32x32xi32>) -> (), sym_name = "tmatmul"}> ({
    ^bb0(%arg168: !pto.tile_buf<left, 32x32xi8>, %arg169: !pto.tile_buf<right, 32x32xi8>, %arg170: !pto.tile_buf<acc, 32x32xi32>):
      "pto.tmatmul"(%arg168, %arg169, %arg170) : (!pto.tile_buf<left, 32x32xi8>, !pto.tile_buf<right, 32x32xi8>, !pto.tile_buf<acc, 32x32xi32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x1xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "trowexpand"}> ({
    ^bb0(%arg166: !pto.tile_buf<vec, 16x1xbf16>, %arg167: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.trowexpand"(%arg166, %arg167) : (!pto.tile_buf<vec, 16x1xbf16>, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<acc, 32x64xf32>, !pto.tile_buf<left, 32x128xbf16>, !pto.tile_buf<right, 128x64xbf16>, !pto.tile_buf<acc, 32x64xf32>) -> (), sym_name = "tmatmul_acc"}> ({
    ^bb0(%arg162: !pto.tile_buf<acc, 32x64xf32>, %arg163: !pto.tile_buf<left, 32x128xbf16>, %arg164: !pto.tile_buf<right, 128x64xbf16>, %arg165: !pto.tile_buf<acc, 32x64xf32>):
      "pto.tmatmul.acc"(%arg162, %arg163, %arg164, %arg165) : (!pto.tile_buf<acc, 32x64xf32>, !pto.tile_buf<left, 32x128xbf16>, !pto.tile_buf<right, 128x64xbf16>, !pto.tile_buf<acc, 32x64xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<left, 32x128xbf16>, !pto.tile_buf<right, 128x64xbf16>, !pto.tile_buf<bias, 1x64xf32>, !pto.tile_buf<acc, 32x64xf32>) -> (), sym_name = "tmatmul_bias"}> ({
    ^bb0(%arg158: !pto.tile_buf<left, 32x128xbf16>, %arg159: !pto.tile_buf<right, 128x64xbf16>, %arg160: !pto.tile_buf<bias, 1x64xf32>, %arg161: !pto.tile_buf<acc, 32x64xf32>):
      "pto.tmatmul.bias"(%arg158, %arg159, %arg160, %arg161) : (!pto.tile_buf<left, 32x128xbf16>, !pto.tile_buf<right, 128x64xbf16>, !pto.tile_buf<bias, 1x64xf32>, !pto.tile_buf<acc, 32x64xf32>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>, !pto.mask<b16>) -> (), sym_name = "vsel"}> ({
    ^bb0(%arg155: !pto.vreg<128xbf16>, %arg156: !pto.vreg<128xbf16>, %arg157: !pto.mask<b16>):
      %34 = "pto.vsel"(%arg155, %arg156, %arg157) : (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>, !pto.mask<b16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>) -> (), sym_name = "vabs"}> ({
    ^bb0(%arg154: !pto.vreg<128xbf16>):
      %33 = "pto.vabs"(%arg154) : (!pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>) -> (), sym_name = "vneg"}> ({
    ^bb0(%arg153: !pto.vreg<128xbf16>):
      %32 = "pto.vneg"(%arg153) : (!pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>) -> (), sym_name = "vrelu"}> ({
    ^bb0(%arg152: !pto.vreg<128xbf16>):
      %31 = "pto.vrelu"(%arg152) : (!pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> (), sym_name = "vadds"}> ({
    ^bb0(%arg149: !pto.vreg<128xbf16>, %arg150: bf16, %arg151: !pto.mask<b16>):
      %30 = "pto.vadds"(%arg149, %arg150, %arg151) : (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> (), sym_name = "vsub"}> ({
    ^bb0(%arg147: !pto.vreg<128xbf16>, %arg148: !pto.vreg<128xbf16>):
      %29 = "pto.vsub"(%arg147, %arg148) : (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> (), sym_name = "vsubs"}> ({
    ^bb0(%arg144: !pto.vreg<128xbf16>, %arg145: bf16, %arg146: !pto.mask<b16>):
      %28 = "pto.vsubs"(%arg144, %arg145, %arg146) : (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> (), sym_name = "vmul"}> ({
    ^bb0(%arg142: !pto.vreg<128xbf16>, %arg143: !pto.vreg<128xbf16>):
      %27 = "pto.vmul"(%arg142, %arg143) : (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> (), sym_name = "vmax"}> ({
    ^bb0(%arg140: !pto.vreg<128xbf16>, %arg141: !pto.vreg<128xbf16>):
      %26 = "pto.vmax"(%arg140, %arg141) : (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> (), sym_name = "vmaxs"}> ({
    ^bb0(%arg137: !pto.vreg<128xbf16>, %arg138: bf16, %arg139: !pto.mask<b16>):
      %25 = "pto.vmaxs"(%arg137, %arg138, %arg139) : (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> (), sym_name = "vmin"}> ({
    ^bb0(%arg135: !pto.vreg<128xbf16>, %arg136: !pto.vreg<128xbf16>):
      %24 = "pto.vmin"(%arg135, %arg136) : (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> (), sym_name = "vmins"}> ({
    ^bb0(%arg132: !pto.vreg<128xbf16>, %arg133: bf16, %arg134: !pto.mask<b16>):
      %23 = "pto.vmins"(%arg132, %arg133, %arg134) : (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> (), sym_name = "vlrelu"}> ({
    ^bb0(%arg129: !pto.vreg<128xbf16>, %arg130: bf16, %arg131: !pto.mask<b16>):
      %22 = "pto.vlrelu"(%arg129, %arg130, %arg131) : (!pto.vreg<128xbf16>, bf16, !pto.mask<b16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>) -> (), sym_name = "vexp"}> ({
    ^bb0(%arg128: !pto.vreg<128xbf16>):
      %21 = "pto.vexp"(%arg128) : (!pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>) -> (), sym_name = "vln"}> ({
    ^bb0(%arg127: !pto.vreg<128xbf16>):
      %20 = "pto.vln"(%arg127) : (!pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>) -> (), sym_name = "vrsqrt"}> ({
    ^bb0(%arg126: !pto.vreg<128xbf16>):
      %19 = "pto.vrsqrt"(%arg126) : (!pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>) -> (), sym_name = "vrec"}> ({
    ^bb0(%arg125: !pto.vreg<128xbf16>):
      %18 = "pto.vrec"(%arg125) : (!pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> (), sym_name = "vdiv"}> ({
    ^bb0(%arg123: !pto.vreg<128xbf16>, %arg124: !pto.vreg<128xbf16>):
      %17 = "pto.vdiv"(%arg123, %arg124) : (!pto.vreg<128xbf16>, !pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>) -> (), sym_name = "vsqrt"}> ({
    ^bb0(%arg122: !pto.vreg<128xbf16>):
      %16 = "pto.vsqrt"(%arg122) : (!pto.vreg<128xbf16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 32x512xf32, valid=?x?>, !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>, !pto.tile_buf<vec, 32x512xf32, valid=?x?>) -> (), sym_name = "trowexpandsub"}> ({
    ^bb0(%arg119: !pto.tile_buf<vec, 32x512xf32, valid=?x?>, %arg120: !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>, %arg121: !pto.tile_buf<vec, 32x512xf32, valid=?x?>):
      "pto.trowexpandsub"(%arg119, %arg120, %arg121) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 32x512xf32, valid=?x?>, !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>, !pto.tile_buf<vec, 32x512xf32, valid=?x?>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 32x512xf32, valid=?x?>, !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>, !pto.tile_buf<vec, 32x512xf32, valid=?x?>) -> (), sym_name = "trowexpanddiv"}> ({
    ^bb0(%arg116: !pto.tile_buf<vec, 32x512xf32, valid=?x?>, %arg117: !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>, %arg118: !pto.tile_buf<vec, 32x512xf32, valid=?x?>):
      "pto.trowexpanddiv"(%arg116, %arg117, %arg118) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 32x512xf32, valid=?x?>, !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>, !pto.tile_buf<vec, 32x512xf32, valid=?x?>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tdivs"}> ({
    ^bb0(%arg113: !pto.tile_buf<vec, 16x64xbf16>, %arg114: bf16, %arg115: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tdivs"(%arg113, %arg114, %arg115) : (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tmaxs"}> ({
    ^bb0(%arg110: !pto.tile_buf<vec, 16x64xbf16>, %arg111: bf16, %arg112: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tmaxs"(%arg110, %arg111, %arg112) : (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tmins"}> ({
    ^bb0(%arg107: !pto.tile_buf<vec, 16x64xbf16>, %arg108: bf16, %arg109: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tmins"(%arg107, %arg108, %arg109) : (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tmuls"}> ({
    ^bb0(%arg104: !pto.tile_buf<vec, 16x64xbf16>, %arg105: bf16, %arg106: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tmuls"(%arg104, %arg105, %arg106) : (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tlrelu"}> ({
    ^bb0(%arg101: !pto.tile_buf<vec, 16x64xbf16>, %arg102: bf16, %arg103: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tlrelu"(%arg101, %arg102, %arg103) : (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> (), sym_name = "tsubs"}> ({
    ^bb0(%arg98: !pto.tile_buf<vec, 16x64xbf16>, %arg99: bf16, %arg100: !pto.tile_buf<vec, 16x64xbf16>):
      "pto.tsubs"(%arg98, %arg99, %arg100) : (!pto.tile_buf<vec, 16x64xbf16>, bf16, !pto.tile_buf<vec, 16x64xbf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, !pto.mask<b16>) -> (), sym_name = "vcadd"}> ({
    ^bb0(%arg96: !pto.vreg<128xbf16>, %arg97: !pto.mask<b16>):
      %15 = "pto.vcadd"(%arg96, %arg97) : (!pto.vreg<128xbf16>, !pto.mask<b16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, !pto.mask<b16>) -> (), sym_name = "vcmax"}> ({
    ^bb0(%arg94: !pto.vreg<128xbf16>, %arg95: !pto.mask<b16>):
      %14 = "pto.vcmax"(%arg94, %arg95) : (!pto.vreg<128xbf16>, !pto.mask<b16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xbf16>, !pto.mask<b16>) -> (), sym_name = "vcmin"}> ({
    ^bb0(%arg92: !pto.vreg<128xbf16>, %arg93: !pto.mask<b16>):
      %13 = "pto.vcmin"(%arg92, %arg93) : (!pto.vreg<128xbf16>, !pto.mask<b16>) -> !pto.vreg<128xbf16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "trowexpandadd"}> ({
    ^bb0(%arg89: !pto.tile_buf<vec, 5x48xf16>, %arg90: !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, %arg91: !pto.tile_buf<vec, 5x48xf16>):
      "pto.trowexpandadd"(%arg89, %arg90, %arg91) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "trowexpandmax"}> ({
    ^bb0(%arg86: !pto.tile_buf<vec, 5x48xf16>, %arg87: !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, %arg88: !pto.tile_buf<vec, 5x48xf16>):
      "pto.trowexpandmax"(%arg86, %arg87, %arg88) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "trowexpandmin"}> ({
    ^bb0(%arg83: !pto.tile_buf<vec, 5x48xf16>, %arg84: !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, %arg85: !pto.tile_buf<vec, 5x48xf16>):
      "pto.trowexpandmin"(%arg83, %arg84, %arg85) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "tcolexpand"}> ({
    ^bb0(%arg81: !pto.tile_buf<vec, 1x48xf16>, %arg82: !pto.tile_buf<vec, 5x48xf16>):
      "pto.tcolexpand"(%arg81, %arg82) : (!pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "tcolexpandadd"}> ({
    ^bb0(%arg78: !pto.tile_buf<vec, 5x48xf16>, %arg79: !pto.tile_buf<vec, 1x48xf16>, %arg80: !pto.tile_buf<vec, 5x48xf16>):
      "pto.tcolexpandadd"(%arg78, %arg79, %arg80) : (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "tcolexpandsub"}> ({
    ^bb0(%arg75: !pto.tile_buf<vec, 5x48xf16>, %arg76: !pto.tile_buf<vec, 1x48xf16>, %arg77: !pto.tile_buf<vec, 5x48xf16>):
      "pto.tcolexpandsub"(%arg75, %arg76, %arg77) : (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "tcolexpandmul"}> ({
    ^bb0(%arg72: !pto.tile_buf<vec, 5x48xf16>, %arg73: !pto.tile_buf<vec, 1x48xf16>, %arg74: !pto.tile_buf<vec, 5x48xf16>):
      "pto.tcolexpandmul"(%arg72, %arg73, %arg74) : (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "tcolexpanddiv"}> ({
    ^bb0(%arg69: !pto.tile_buf<vec, 5x48xf16>, %arg70: !pto.tile_buf<vec, 1x48xf16>, %arg71: !pto.tile_buf<vec, 5x48xf16>):
      "pto.tcolexpanddiv"(%arg69, %arg70, %arg71) : (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "tcolexpandmax"}> ({
    ^bb0(%arg66: !pto.tile_buf<vec, 5x48xf16>, %arg67: !pto.tile_buf<vec, 1x48xf16>, %arg68: !pto.tile_buf<vec, 5x48xf16>):
      "pto.tcolexpandmax"(%arg66, %arg67, %arg68) : (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> (), sym_name = "tcolexpandmin"}> ({
    ^bb0(%arg63: !pto.tile_buf<vec, 5x48xf16>, %arg64: !pto.tile_buf<vec, 1x48xf16>, %arg65: !pto.tile_buf<vec, 5x48xf16>):
      "pto.tcolexpandmin"(%arg63, %arg64, %arg65) : (!pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>, !pto.tile_buf<vec, 5x48xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 8x32xf16, valid=5x30>, index, index, !pto.tile_buf<vec, 32x128xf16>) -> (), sym_name = "tinsert"}> ({
    ^bb0(%arg59: !pto.tile_buf<vec, 8x32xf16, valid=5x30>, %arg60: index, %arg61: index, %arg62: !pto.tile_buf<vec, 32x128xf16>):
      "pto.tinsert"(%arg59, %arg60, %arg61, %arg62) : (!pto.tile_buf<vec, 8x32xf16, valid=5x30>, index, index, !pto.tile_buf<vec, 32x128xf16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = () -> (), sym_name = "pset_b16"}> ({
      %12 = "pto.pset_b16"() <{pattern = "PAT_ALL"}> : () -> !pto.mask<b16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (i32) -> (), sym_name = "plt_b32"}> ({
    ^bb0(%arg58: i32):
      %11 = "pto.plt_b32"(%arg58) : (i32) -> !pto.mask<b32>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "tnot"}> ({
    ^bb0(%arg56: !pto.tile_buf<vec, 16x64xi16>, %arg57: !pto.tile_buf<vec, 16x64xi16>):
      "pto.tnot"(%arg56, %arg57) : (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "tand"}> ({
    ^bb0(%arg53: !pto.tile_buf<vec, 16x64xi16>, %arg54: !pto.tile_buf<vec, 16x64xi16>, %arg55: !pto.tile_buf<vec, 16x64xi16>):
      "pto.tand"(%arg53, %arg54, %arg55) : (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "tor"}> ({
    ^bb0(%arg50: !pto.tile_buf<vec, 16x64xi16>, %arg51: !pto.tile_buf<vec, 16x64xi16>, %arg52: !pto.tile_buf<vec, 16x64xi16>):
      "pto.tor"(%arg50, %arg51, %arg52) : (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "txor"}> ({
    ^bb0(%arg47: !pto.tile_buf<vec, 16x64xi16>, %arg48: !pto.tile_buf<vec, 16x64xi16>, %arg49: !pto.tile_buf<vec, 16x64xi16>):
      "pto.txor"(%arg47, %arg48, %arg49) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "tshl"}> ({
    ^bb0(%arg44: !pto.tile_buf<vec, 16x64xi16>, %arg45: !pto.tile_buf<vec, 16x64xi16>, %arg46: !pto.tile_buf<vec, 16x64xi16>):
      "pto.tshl"(%arg44, %arg45, %arg46) : (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "tshr"}> ({
    ^bb0(%arg41: !pto.tile_buf<vec, 16x64xi16>, %arg42: !pto.tile_buf<vec, 16x64xi16>, %arg43: !pto.tile_buf<vec, 16x64xi16>):
      "pto.tshr"(%arg41, %arg42, %arg43) : (!pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x24xi16, valid=?x?>, !pto.tile_buf<vec, 1x24xi16>) -> (), sym_name = "tcolmax"}> ({
    ^bb0(%arg39: !pto.tile_buf<vec, 16x24xi16, valid=?x?>, %arg40: !pto.tile_buf<vec, 1x24xi16>):
      "pto.tcolmax"(%arg39, %arg40) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 16x24xi16, valid=?x?>, !pto.tile_buf<vec, 1x24xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xi16>) -> (), sym_name = "vnot"}> ({
    ^bb0(%arg38: !pto.vreg<128xi16>):
      %10 = "pto.vnot"(%arg38) : (!pto.vreg<128xi16>) -> !pto.vreg<128xi16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> (), sym_name = "vand"}> ({
    ^bb0(%arg36: !pto.vreg<128xi16>, %arg37: !pto.vreg<128xi16>):
      %9 = "pto.vand"(%arg36, %arg37) : (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> !pto.vreg<128xi16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> (), sym_name = "vor"}> ({
    ^bb0(%arg34: !pto.vreg<128xi16>, %arg35: !pto.vreg<128xi16>):
      %8 = "pto.vor"(%arg34, %arg35) : (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> !pto.vreg<128xi16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> (), sym_name = "vxor"}> ({
    ^bb0(%arg32: !pto.vreg<128xi16>, %arg33: !pto.vreg<128xi16>):
      %7 = "pto.vxor"(%arg32, %arg33) : (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> !pto.vreg<128xi16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> (), sym_name = "vshl"}> ({
    ^bb0(%arg30: !pto.vreg<128xi16>, %arg31: !pto.vreg<128xi16>):
      %6 = "pto.vshl"(%arg30, %arg31) : (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> !pto.vreg<128xi16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xi16>, i16, !pto.mask<b16>) -> (), sym_name = "vshls"}> ({
    ^bb0(%arg27: !pto.vreg<128xi16>, %arg28: i16, %arg29: !pto.mask<b16>):
      %5 = "pto.vshls"(%arg27, %arg28, %arg29) : (!pto.vreg<128xi16>, i16, !pto.mask<b16>) -> !pto.vreg<128xi16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> (), sym_name = "vshr"}> ({
    ^bb0(%arg25: !pto.vreg<128xi16>, %arg26: !pto.vreg<128xi16>):
      %4 = "pto.vshr"(%arg25, %arg26) : (!pto.vreg<128xi16>, !pto.vreg<128xi16>) -> !pto.vreg<128xi16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<128xi16>, i16, !pto.mask<b16>) -> (), sym_name = "vshrs"}> ({
    ^bb0(%arg22: !pto.vreg<128xi16>, %arg23: i16, %arg24: !pto.mask<b16>):
      %3 = "pto.vshrs"(%arg22, %arg23, %arg24) : (!pto.vreg<128xi16>, i16, !pto.mask<b16>) -> !pto.vreg<128xi16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "tands"}> ({
    ^bb0(%arg19: !pto.tile_buf<vec, 16x64xi16>, %arg20: i32, %arg21: !pto.tile_buf<vec, 16x64xi16>):
      "pto.tands"(%arg19, %arg20, %arg21) : (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "tors"}> ({
    ^bb0(%arg16: !pto.tile_buf<vec, 16x64xi16>, %arg17: i32, %arg18: !pto.tile_buf<vec, 16x64xi16>):
      "pto.tors"(%arg16, %arg17, %arg18) : (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "tshls"}> ({
    ^bb0(%arg13: !pto.tile_buf<vec, 16x64xi16>, %arg14: i32, %arg15: !pto.tile_buf<vec, 16x64xi16>):
      "pto.tshls"(%arg13, %arg14, %arg15) : (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "tshrs"}> ({
    ^bb0(%arg10: !pto.tile_buf<vec, 16x64xi16>, %arg11: i32, %arg12: !pto.tile_buf<vec, 16x64xi16>):
      "pto.tshrs"(%arg10, %arg11, %arg12) : (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> (), sym_name = "txors"}> ({
    ^bb0(%arg7: !pto.tile_buf<vec, 16x64xi16>, %arg8: i32, %arg9: !pto.tile_buf<vec, 16x64xi16>):
      "pto.txors"(%arg7, %arg8, %arg9) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 16x64xi16>, i32, !pto.tile_buf<vec, 16x64xi16>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 8x32xi32, valid=?x?>, !pto.tile_buf<vec, 1x32xi32, blayout=col_major>) -> (), sym_name = "tcolprod"}> ({
    ^bb0(%arg5: !pto.tile_buf<vec, 8x32xi32, valid=?x?>, %arg6: !pto.tile_buf<vec, 1x32xi32, blayout=col_major>):
      "pto.tcolprod"(%arg5, %arg6) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>}> : (!pto.tile_buf<vec, 8x32xi32, valid=?x?>, !pto.tile_buf<vec, 1x32xi32, blayout=col_major>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (i32) -> (), sym_name = "plt_b8"}> ({
    ^bb0(%arg4: i32):
      %2 = "pto.plt_b8"(%arg4) : (i32) -> !pto.mask<b8>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = () -> (), sym_name = "pset_b8"}> ({
      %1 = "pto.pset_b8"() <{pattern = "PAT_ALL"}> : () -> !pto.mask<b8>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.vreg<64xui32>) -> (), sym_name = "vbitcast"}> ({
    ^bb0(%arg3: !pto.vreg<64xui32>):
      %0 = "pto.vbitcast"(%arg3) : (!pto.vreg<64xui32>) -> !pto.vreg<128xui16>
      "func.return"() : () -> ()
    }) : () -> ()
    "func.func"() <{function_type = (!pto.tile_buf<vec, 3x48xbf16, valid=?x?>, !pto.tile_buf<vec, 3x48xbf16>, !pto.tile_buf<vec, 3x1xbf16, valid=?x1, blayout=col_major>) -> (), sym_name = "trowprod"}> ({
    ^bb0(%arg0: !pto.tile_buf<vec, 3x48xbf16, valid=?x?>, %arg1: !pto.tile_buf<vec, 3x48xbf16>, %arg2: !pto.tile_buf<vec, 3x1xbf16, valid=?x1, blayout=col_major>):
      "pto.trowprod"(%arg0, %arg1, %arg2) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (!pto.tile_buf<vec, 3x48xbf16, valid=?x?>, !pto.tile_buf<vec, 3x48xbf16>, !pto.tile_buf<vec, 3x1xbf16, valid=?x1, blayout=col_major>) -> ()
      "func.return"() : () -> ()
    }) : () -> ()
  }) : () -> ()
}) : () -> ()

