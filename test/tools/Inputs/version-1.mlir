#layout = #ptogpu.layout<registers = [[0, 1], [0, 2], [0, 16, 3]], lanes = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]], waves = [[0, 0]]>
module {
  module {
    func.func @add(%arg0: !pto.ptr<f32>, %arg1: !pto.ptr<f32>, %arg2: !pto.ptr<f32>, %arg3: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c16 = arith.constant 16 : index
      %c64 = arith.constant 64 : index
      %0 = pto.get_block_idx
      %1 = arith.index_cast %0 : i64 to index
      %2 = arith.muli %1, %c16 : index
      %3 = pto.make_tensor_view %arg0, shape = [%arg3, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
      %4 = pto.make_tensor_view %arg1, shape = [%arg3, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
      %5 = pto.make_tensor_view %arg2, shape = [%arg3, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
      %6 = pto.partition_view %3, offsets = [%2, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x64xf32>
      %7 = pto.partition_view %4, offsets = [%2, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x64xf32>
      %8 = pto.partition_view %5, offsets = [%2, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x64xf32>
      %9 = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32>
      %10 = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32>
      pto.tload ins(%6 : !pto.partition_tensor_view<16x64xf32>) outs(%9 : !pto.tile_buf<vec, 16x64xf32>)
      pto.tload ins(%7 : !pto.partition_tensor_view<16x64xf32>) outs(%10 : !pto.tile_buf<vec, 16x64xf32>)
      pto.tadd ins(%9, %10 : !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) outs(%9 : !pto.tile_buf<vec, 16x64xf32>)
      pto.tstore ins(%9 : !pto.tile_buf<vec, 16x64xf32>) outs(%8 : !pto.partition_tensor_view<16x64xf32>)
      return
    }
  }
  module {
    func.func @reserved_buffers(%arg0: !pto.ptr<f32>, %arg1: !pto.tile_buf<vec, 16x64xf32>, %arg2: memref<256xi64>) {
      pto.set_ffts %arg2 : memref<256xi64>
      %0 = pto.reserve_buffer {auto = true, location = #pto.address_space<vec>, name = "q", size = 2048 : i64} -> i32
      %1 = pto.import_reserved_buffer {name = "q", peer_func = @consumer} -> i32
      pto.aic_initialize_pipe {dir_mask = 1 : i64, id = 1 : i64, slot_size = 512 : i64} (gm_slot_buffer = %arg0 : !pto.ptr<f32>, c2v_consumer_buf = %0 : i32, v2c_consumer_buf = %1 : i32)
      pto.tpush_to_aiv(%arg1 : !pto.tile_buf<vec, 16x64xf32>) {id = 1 : i64, split = 0 : i64}
      %2 = pto.tpop_from_aic {split = 1 : i64} -> !pto.tile_buf<vec, 16x64xf32>
      pto.tfree_from_aic {split = 1 : i64}
      return
    }
    func.func @tensor_slots(%arg0: !pto.tensor_view<?x?xf32>) {
      pto.aiv_initialize_pipe {nosplit = true} (gm_slot_tensor = %arg0 : !pto.tensor_view<?x?xf32>)
      %0 = pto.talloc_to_aic {split = 0 : i64} -> !pto.tensor_view<?x?xf32>
      pto.tfree_from_aiv(%0 : !pto.tensor_view<?x?xf32>) {split = 0 : i64}
      return
    }
    func.func @handle(%arg0: !pto.ptr<f32>, %arg1: i32, %arg2: !pto.tile_buf<vec, 16x64xf32>) {
      %0 = pto.initialize_l2g2l_pipe {dir_mask = 1 : i64} (%arg0 : !pto.ptr<f32>, %arg1 : i32) -> !pto.pipe
      pto.tpush(%arg2, %0 : !pto.tile_buf<vec, 16x64xf32>, !pto.pipe) {split = 0 : i64}
      pto.tpop(%arg2, %0 : !pto.tile_buf<vec, 16x64xf32>, !pto.pipe) {split = 0 : i64}
      pto.tfree(%0 : !pto.pipe) {split = 0 : i64}
      return
    }
  }
  module {
    func.func @flag_spellings(%arg0: index) {
      pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID2"]
      pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID2"]
      pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID2"]
      pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID2"]
      pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID2"]
      pto.wait_flag["PIPE_MTE1", "PIPE_M", "EVENT_ID0"]
      pto.wait_flag["PIPE_FIX", "PIPE_MTE2", "EVT_IN_FWD_0"]
      pto.set_flag["PIPE_S", "PIPE_V", %arg0]
      pto.wait_flag["PIPE_S", "PIPE_V", %arg0]
      return
    }
    func.func @barriers() {
      pto.barrier <PIPE_ALL>
      pto.barrier <PIPE_V>
      pto.barrier <PIPE_V>
      pto.barrier <PIPE_V>
      pto.mem_bar "VST_VLD"
      return
    }
    func.func @tsync_does_not_take_the_next_result(%arg0: !pto.tile_buf<vec, 16x64xf32>, %arg1: !pto.tile_buf<vec, 16x64xf32>) {
      pto.tsync
      %c0_i32 = arith.constant 0 : i32
      pto.tsync
      %sum, %overflow = arith.addui_extended %c0_i32, %c0_i32 : i32, i1
      pto.tsync %arg0, %arg1 : !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>
      return
    }
    func.func @carried_event(%arg0: !pto.tile_buf<vec, 16x64xf32>, %arg1: index, %arg2: i1) {
      pto.assume %arg2
      %0 = pto.completed_event : !pto.event
      %1 = scf.for %arg3 = %arg1 to %arg1 step %arg1 iter_args(%arg4 = %0) -> (!pto.event) {
        %2 = pto.tneg ins(%arg0 : !pto.tile_buf<vec, 16x64xf32>) outs(%arg0 : !pto.tile_buf<vec, 16x64xf32>) wait(%arg4) -> !pto.event
        scf.yield %2 : !pto.event
      }
      return
    }
  }
  module {
    func.func @events(%arg0: !pto.partition_tensor_view<16x64xf32>, %arg1: !pto.tile_buf<vec, 16x64xf32>) {
      %0 = pto.tload ins(%arg0 : !pto.partition_tensor_view<16x64xf32>) outs(%arg1 : !pto.tile_buf<vec, 16x64xf32>) -> !pto.event
      %1 = pto.trowexpandmul ins(%arg1, %arg1 : !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) outs(%arg1 : !pto.tile_buf<vec, 16x64xf32>) wait(%0) {tag} -> !pto.event
      pto.tstore ins(%arg1 : !pto.tile_buf<vec, 16x64xf32>) outs(%arg0 : !pto.partition_tensor_view<16x64xf32>) wait(%0, %1)
      return
    }
    func.func @attributes_inside_ins(%arg0: !pto.tile_buf<vec, 16x64xf32>, %arg1: !pto.tile_buf<vec, 16x32xf32>, %arg2: !pto.tile_buf<vec, 16x64xi32>, %arg3: !pto.tile_buf<vec, 16x32xui8>, %arg4: f32, %arg5: i32) {
      pto.tcvt ins(%arg0 {rmode = #pto.round_mode<FLOOR>, satmode = #pto.saturation_mode<OFF>} : !pto.tile_buf<vec, 16x64xf32>) outs(%arg2 : !pto.tile_buf<vec, 16x64xi32>)
      pto.tgather ins(%arg0 {maskPattern = #pto.mask_pattern<P1010>} : !pto.tile_buf<vec, 16x64xf32>) outs(%arg1 : !pto.tile_buf<vec, 16x32xf32>)
      pto.tcmp ins(%arg0, %arg4 {cmpMode = #pto.cmp<lt>} : !pto.tile_buf<vec, 16x64xf32>, f32) outs(%arg3 : !pto.tile_buf<vec, 16x32xui8>)
      pto.tci ins(%arg5 {descending = true} : i32) outs(%arg2 : !pto.tile_buf<vec, 16x64xi32>)
      return
    }
    func.func @scratch_is_optional(%arg0: !pto.tile_buf<vec, 16x64xf32>, %arg1: !pto.tile_buf<vec, 16x1xf32, blayout=col_major>, %arg2: !pto.tile_buf<vec, 16x32xui8>) {
      pto.trowmax ins(%arg0, %arg0 : !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) outs(%arg1 : !pto.tile_buf<vec, 16x1xf32, blayout=col_major>)
      pto.trowsum ins(%arg0 : !pto.tile_buf<vec, 16x64xf32>) outs(%arg1 : !pto.tile_buf<vec, 16x1xf32, blayout=col_major>)
      pto.tcolsum ins(%arg0, %arg0 : !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) outs(%arg0 : !pto.tile_buf<vec, 16x64xf32>) {isBinary = true}
      pto.tsel ins(%arg2, %arg0, %arg0, %arg0 : !pto.tile_buf<vec, 16x32xui8>, !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) outs(%arg0 : !pto.tile_buf<vec, 16x64xf32>)
      return
    }
    func.func @single_elements(%arg0: !pto.tile_buf<vec, 16x64xf32>, %arg1: !pto.ptr<f32>, %arg2: index) {
      %value = pto.tgetval ins(%arg0, %arg2 : !pto.tile_buf<vec, 16x64xf32>, index) outs : f32
      %value_0, %event = pto.tgetval ins(%arg0, %arg2 : !pto.tile_buf<vec, 16x64xf32>, index) outs : f32 -> !pto.event
      pto.tsetval ins(%arg2, %value : index, f32) outs(%arg0 : !pto.tile_buf<vec, 16x64xf32>)
      %value_1 = pto.load_scalar %arg1[%arg2] : !pto.ptr<f32> -> f32
      pto.store_scalar %value_1, %arg1[%arg2] wait(%event) : !pto.ptr<f32>, f32
      return
    }
    func.func @scaled_matmul(%arg0: !pto.tile_buf<left, 16x32x!pto.f4E2M1x2>, %arg1: !pto.tile_buf<scaling, 16x2xf8E8M0FNU, fractal=32>, %arg2: !pto.tile_buf<right, 64x32xf8E4M3FN>, %arg3: !pto.tile_buf<scaling, 2x32xui8>, %arg4: !pto.tile_buf<acc, 16x32xf32>) {
      pto.tget_scale_addr ins(%arg0 : !pto.tile_buf<left, 16x32x!pto.f4E2M1x2>) outs(%arg1 : !pto.tile_buf<scaling, 16x2xf8E8M0FNU, fractal=32>)
      pto.tmatmul.mx.acc ins(%arg4, %arg0, %arg1, %arg2, %arg3 : !pto.tile_buf<acc, 16x32xf32>, !pto.tile_buf<left, 16x32x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 16x2xf8E8M0FNU, fractal=32>, !pto.tile_buf<right, 64x32xf8E4M3FN>, !pto.tile_buf<scaling, 2x32xui8>) outs(%arg4 : !pto.tile_buf<acc, 16x32xf32>)
      return
    }
  }
  module {
    func.func @pointers(%arg0: !pto.ptr<f16>, %arg1: !pto.ptr<f32>, %arg2: !pto.ptr<f32, ub>, %arg3: !pto.ptr<f32, ub>, %arg4: !pto.ptr<i8, l1>, %arg5: !pto.ptr<ui8, l0a>) {
      return
    }
    func.func private @low_precision(!pto.ptr<!pto.f4E2M1x2>, !pto.ptr<f8E8M0FNU>, !pto.ptr<f4E2M1FN>, !pto.ptr<!pto.f4E1M2x2>)
    func.func private @views(!pto.tensor_view<?x?xf16>, !pto.tensor_view<1x1x1x8x64xf32>, !pto.partition_tensor_view<16x?xbf16>)
    func.func private @long_form(!pto.tile_buf<vec, 8x64xf32, valid=8x?>)
    func.func private @short_form(!pto.tile_buf<acc, 32x64xf32, blayout=col_major, slayout=row_major, fractal=1024>, !pto.tile_buf<vec, 8x64xf32, valid=?x?, pad=2>, !pto.tile_buf<left, 16x32x!pto.f4E2M1x2, valid=0x32>)
    func.func private @others(!pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32>, count=3>, !pto.vreg<128xbf16>, !pto.mask<b16>, !pto.mask, !pto.event, !pto.pipe)
    func.func private @attributes() attributes {a = #pto.round_mode<CAST_RINT>, b = #pto.round_mode<FLOOR>, c = #pto.saturation_mode<ON>, d = #pto.pipe<PIPE_MTE2>, e = #pto.pipe<PIPE_V>, f = #pto.layout<mx_a_zz>, g = #pto.event<EVENT_ID3>, pto.kernel_kind = #pto.kernel_kind<cube>, pto.tuning = 3 : i64}
  }
  module {
    func.func @copies(%arg0: !pto.ptr<f32>, %arg1: !pto.ptr<f32, ub>, %arg2: i64, %arg3: i64) {
      pto.copy_gm_to_ubuf %arg0, %arg1, %arg2 : !pto.ptr<f32>, !pto.ptr<f32, ub>, i64
      pto.copy_gm_to_ubuf %arg0, %arg1, %arg2 : !pto.ptr<f32>, !pto.ptr<f32, ub>, i64
      pto.copy_gm_to_ubuf %arg0, %arg1, %arg2 nburst(%arg2, %arg2, %arg3) : !pto.ptr<f32>, !pto.ptr<f32, ub>, i64, i64, i64, i64
      pto.copy_ubuf_to_gm %arg1, %arg0, %arg2 nburst(%arg2, %arg2, %arg3) : !pto.ptr<f32, ub>, !pto.ptr<f32>, i64, i64, i64, i64
      pto.copy_ubuf_to_gm %arg1, %arg0, %arg2 nburst(%arg2, %arg2, %arg3) : !pto.ptr<f32, ub>, !pto.ptr<f32>, i64, i64, i64, i64
      return
    }
    func.func @registers(%arg0: !pto.ptr<f32, ub>, %arg1: index, %arg2: i32, %arg3: f32) {
      %0 = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
      %result, %rest = pto.plt_b16 %arg2 : i32 -> !pto.mask, i32
      %result_0 = pto.vlds %arg0[%arg1] {dist = "BRC_B32"} : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>
      %result_1, %next = pto.vlds %arg0[%arg1] : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>, !pto.ptr<f32, ub>
      %1 = pto.vadd %result_0, %result_1, %0 : !pto.vreg<64xf32>, !pto.vreg<64xf32>, !pto.mask<b32> -> !pto.vreg<64xf32>
      %2 = pto.vmuls %result_0, %arg3 : !pto.vreg<64xf32>, f32 -> !pto.vreg<64xf32>
      %3 = pto.vdup %arg3 : f32 -> !pto.vreg<64xf32>
      %4 = pto.vcmp %result_0, %arg3, %0, "lt" : !pto.vreg<64xf32>, f32, !pto.mask<b32> -> !pto.mask<b32>
      %5 = pto.vci %arg2, "DESC" : i32 -> !pto.vreg<64xi32>
      %6 = pto.vcvt %result_0 {part = "ODD", rnd = "Z", sat = "SAT"} : !pto.vreg<64xf32> -> !pto.vreg<128xf16>
      pto.vsts %1, %arg0[%arg1], %0 {dist = "1PT_B32"} : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.mask<b32>
      return
    }
  }
  module {
    func.func @gm_views(%arg0: !pto.ptr<f16>, %arg1: index) {
      %c16 = arith.constant 16 : index
      %0 = pto.addptr %arg0, %arg1 : !pto.ptr<f16> -> !pto.ptr<f16>
      %1 = pto.make_tensor_view %0, shape = [%arg1, %arg1], strides = [%arg1, %arg1] {layout = #pto.layout<dn>} : !pto.tensor_view<?x?xf16>
      %2 = pto.make_tensor_view %arg0, shape = [%arg1], strides = [%arg1] : !pto.tensor_view<?xf16>
      %3 = pto.partition_view %1, offsets = [%arg1, %arg1], sizes = [%c16, %arg1] : !pto.tensor_view<?x?xf16> -> !pto.partition_tensor_view<16x?xf16>
      %4 = pto.partition_view %2, offsets = [%arg1], sizes = [%arg1] : !pto.tensor_view<?xf16> -> !pto.partition_tensor_view<1x4096xf16>
      return
    }
    func.func @tiles(%arg0: i64, %arg1: index) {
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %0 = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32>
      %1 = pto.alloc_tile addr = %arg0 valid_row = %arg1 valid_col = %arg1 : !pto.tile_buf<vec, 16x64xf32, valid=?x?>
      %2 = pto.subview %0[%c0, %arg1] sizes [1, 32] : !pto.tile_buf<vec, 16x64xf32> -> !pto.tile_buf<vec, 1x32xf32>
      %3 = pto.subview %1[%c0, %arg1] sizes [1, 32] : !pto.tile_buf<vec, 16x64xf32, valid=?x?> -> !pto.tile_buf<vec, 1x32xf32, valid=?x?>
      %4 = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32, valid=10x40>
      %5 = pto.subview %4[%c8, %arg1] sizes [8, 32] : !pto.tile_buf<vec, 16x64xf32, valid=10x40> -> !pto.tile_buf<vec, 8x32xf32, valid=2x?>
      %6 = pto.subview %0[%arg1, %arg1] sizes [8, 8] valid [%arg1, %arg1] : !pto.tile_buf<vec, 16x64xf32> -> !pto.tile_buf<vec, 8x8xf32, valid=?x?>
      %7 = pto.treshape %0 : !pto.tile_buf<vec, 16x64xf32> -> !pto.tile_buf<vec, 1x2048xf16>
      pto.treshape.copy ins(%0 : !pto.tile_buf<vec, 16x64xf32>) outs(%1 : !pto.tile_buf<vec, 16x64xf32, valid=?x?>)
      pto.set_validshape %1, %arg1, %arg1 : !pto.tile_buf<vec, 16x64xf32, valid=?x?>
      %8 = pto.tile_buf_addr %0 : !pto.tile_buf<vec, 16x64xf32> -> !pto.ptr<f32, ub>
      %9 = pto.castptr %arg0 : i64 -> !pto.ptr<f32, ub>
      %10 = pto.alloc_multi_tile valid_row = %arg1 valid_col = %arg1 : !pto.multi_tile_buf<!pto.tile_buf<vec, 16x64xf32, valid=?x?>, count=2>
      %11 = pto.multi_tile_get %10[%arg1] : !pto.multi_tile_buf<!pto.tile_buf<vec, 16x64xf32, valid=?x?>, count=2> -> !pto.tile_buf<vec, 16x64xf32, valid=?x?>
      return
    }
    func.func @structure() {
      pto.section.cube {
        %0 = pto.get_block_idx
        %1 = pto.get_block_num
      }
      pto.section.vector {
        %0 = pto.get_subblock_idx
        %1 = pto.get_subblock_num
        pto.vecscope {
        }
      }
      return
    }
  }
  module {
    func.func @memory(%arg0: !llvm.ptr<1>, %arg1: index, %arg2: i32, %arg3: tensor<16x48xbf16, #layout>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      %0 = ptogpu.window %arg0[%c0] shape [%arg1, %arg1] strides [%arg1, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
      %1 = ptogpu.alloc 8192 staging at 256
      %2 = ptogpu.view %1[%c0] : !ptogpu.view<64x64xbf16, swizzle = [1, 2, 4]>
      ptogpu.copy %0, %2 below [%c64, %c64] direct %arg2 : !ptogpu.view<64x64xbf16, swizzle = [1, 2, 4]>
      ptogpu.barrier leaving 2
      %3 = ptogpu.read %2[%arg1, %c0] below [%c64, %arg1] overhang : !ptogpu.view<64x64xbf16, swizzle = [1, 2, 4]> -> tensor<16x64xbf16>
      ptogpu.store %arg3, %0 swaps [4] : tensor<16x48xbf16, #layout>
      return
    }
    func.func @registers(%arg0: tensor<16x64xbf16>, %arg1: tensor<16x16xf32>, %arg2: index) -> tensor<16x8xi64> {
      %0 = ptogpu.transpose %arg0 : tensor<16x64xbf16> -> tensor<64x16xbf16>
      %1 = ptogpu.mma %arg0, %0, %arg1 depth %arg2 {exchanged} : tensor<16x64xbf16>, tensor<64x16xbf16> -> tensor<16x16xf32>
      %2 = ptogpu.reduce addf %1 along 1 count %arg2 : tensor<16x16xf32> -> tensor<16x1xf32>
      %3 = ptogpu.broadcast %2 : tensor<16x1xf32> -> tensor<16x16xf32>
      %4 = ptogpu.merge %3 below [%arg2, %arg2] else %arg1 : tensor<16x16xf32>
      %5 = ptogpu.repack %4 : tensor<16x16xf32> -> tensor<16x8xi64>
      return %5 : tensor<16x8xi64>
    }
  }
  module {
    func.func @tmov(%arg0: !pto.tile_buf<vec, 8x64xf32>, %arg1: !pto.tile_buf<vec, 8x64xf32>) {
      pto.tmov ins(%arg0 : !pto.tile_buf<vec, 8x64xf32>) outs(%arg1 : !pto.tile_buf<vec, 8x64xf32>)
      return
    }
    func.func @tmatmul_mx(%arg0: !pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, %arg1: !pto.tile_buf<scaling, 32x8xui8>, %arg2: !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, %arg3: !pto.tile_buf<scaling, 8x64xui8>, %arg4: !pto.tile_buf<acc, 32x64xf32>) {
      pto.tmatmul.mx ins(%arg0, %arg1, %arg2, %arg3 : !pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 32x8xui8>, !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 8x64xui8>) outs(%arg4 : !pto.tile_buf<acc, 32x64xf32>)
      return
    }
    func.func @tmatmul_mx_bias(%arg0: !pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, %arg1: !pto.tile_buf<scaling, 32x8xui8>, %arg2: !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, %arg3: !pto.tile_buf<scaling, 8x64xui8>, %arg4: !pto.tile_buf<bias, 1x64xf32>, %arg5: !pto.tile_buf<acc, 32x64xf32>) {
      pto.tmatmul.mx.bias ins(%arg0, %arg1, %arg2, %arg3, %arg4 : !pto.tile_buf<left, 32x128x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 32x8xui8>, !pto.tile_buf<right, 128x64x!pto.f4E2M1x2>, !pto.tile_buf<scaling, 8x64xui8>, !pto.tile_buf<bias, 1x64xf32>) outs(%arg5 : !pto.tile_buf<acc, 32x64xf32>)
      return
    }
    func.func @tcolmin(%arg0: !pto.tile_buf<vec, 100x24xbf16>, %arg1: !pto.tile_buf<vec, 1x24xbf16>) {
      pto.tcolmin ins(%arg0 : !pto.tile_buf<vec, 100x24xbf16>) outs(%arg1 : !pto.tile_buf<vec, 1x24xbf16>)
      return
    }
    func.func @ttrans(%arg0: !pto.tile_buf<vec, 100x24xbf16>, %arg1: !pto.tile_buf<vec, 24x100xbf16>) {
      pto.ttrans ins(%arg0 : !pto.tile_buf<vec, 100x24xbf16>) outs(%arg1 : !pto.tile_buf<vec, 24x100xbf16>)
      return
    }
    func.func @tabs(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tabs ins(%arg0 : !pto.tile_buf<vec, 16x64xbf16>) outs(%arg1 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @trelu(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.trelu ins(%arg0 : !pto.tile_buf<vec, 16x64xbf16>) outs(%arg1 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tsub(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tsub ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tmul(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tmul ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tmax(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tmax ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tmin(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tmin ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tprelu(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tprelu ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @texp(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.texp ins(%arg0 : !pto.tile_buf<vec, 16x64xbf16>) outs(%arg1 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tlog(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tlog ins(%arg0 : !pto.tile_buf<vec, 16x64xbf16>) outs(%arg1 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @trsqrt(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.trsqrt ins(%arg0 : !pto.tile_buf<vec, 16x64xbf16>) outs(%arg1 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @trecip(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.trecip ins(%arg0 : !pto.tile_buf<vec, 16x64xbf16>) outs(%arg1 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tdiv(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tdiv ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, !pto.tile_buf<vec, 16x64xbf16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tsqrt(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tsqrt ins(%arg0 : !pto.tile_buf<vec, 16x64xbf16>) outs(%arg1 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tfillpad(%arg0: !pto.tile_buf<vec, 2x128xbf16>, %arg1: !pto.tile_buf<vec, 2x128xbf16, pad=2>) {
      pto.tfillpad ins(%arg0 : !pto.tile_buf<vec, 2x128xbf16>) outs(%arg1 : !pto.tile_buf<vec, 2x128xbf16, pad=2>)
      return
    }
    func.func @trowmin(%arg0: !pto.tile_buf<vec, 8x32xbf16, valid=?x?, blayout=col_major>, %arg1: !pto.tile_buf<vec, 8x1xbf16>) {
      pto.trowmin ins(%arg0 : !pto.tile_buf<vec, 8x32xbf16, valid=?x?, blayout=col_major>) outs(%arg1 : !pto.tile_buf<vec, 8x1xbf16>)
      return
    }
    func.func @tadds(%arg0: !pto.tile_buf<vec, 8x16xbf16>, %arg1: f32, %arg2: !pto.tile_buf<vec, 8x16xbf16>) {
      pto.tadds ins(%arg0, %arg1 : !pto.tile_buf<vec, 8x16xbf16>, f32) outs(%arg2 : !pto.tile_buf<vec, 8x16xbf16>)
      return
    }
    func.func @texpands(%arg0: f32, %arg1: !pto.tile_buf<vec, 16x64xbf16, valid=?x?>) {
      pto.texpands ins(%arg0 : f32) outs(%arg1 : !pto.tile_buf<vec, 16x64xbf16, valid=?x?>)
      return
    }
    func.func @textract(%arg0: !pto.tile_buf<vec, 16x64xbf16, blayout=col_major>, %arg1: index, %arg2: index, %arg3: !pto.tile_buf<vec, 16x64xbf16, valid=16x14>) {
      pto.textract ins(%arg0, %arg1, %arg2 : !pto.tile_buf<vec, 16x64xbf16, blayout=col_major>, index, index) outs(%arg3 : !pto.tile_buf<vec, 16x64xbf16, valid=16x14>)
      return
    }
    func.func @tmatmul(%arg0: !pto.tile_buf<left, 32x32xi8>, %arg1: !pto.tile_buf<right, 32x32xi8>, %arg2: !pto.tile_buf<acc, 32x32xi32>) {
      pto.tmatmul ins(%arg0, %arg1 : !pto.tile_buf<left, 32x32xi8>, !pto.tile_buf<right, 32x32xi8>) outs(%arg2 : !pto.tile_buf<acc, 32x32xi32>)
      return
    }
    func.func @trowexpand(%arg0: !pto.tile_buf<vec, 16x1xbf16>, %arg1: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.trowexpand ins(%arg0 : !pto.tile_buf<vec, 16x1xbf16>) outs(%arg1 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tmatmul_acc(%arg0: !pto.tile_buf<acc, 32x64xf32>, %arg1: !pto.tile_buf<left, 32x128xbf16>, %arg2: !pto.tile_buf<right, 128x64xbf16>, %arg3: !pto.tile_buf<acc, 32x64xf32>) {
      pto.tmatmul.acc ins(%arg0, %arg1, %arg2 : !pto.tile_buf<acc, 32x64xf32>, !pto.tile_buf<left, 32x128xbf16>, !pto.tile_buf<right, 128x64xbf16>) outs(%arg3 : !pto.tile_buf<acc, 32x64xf32>)
      return
    }
    func.func @tmatmul_bias(%arg0: !pto.tile_buf<left, 32x128xbf16>, %arg1: !pto.tile_buf<right, 128x64xbf16>, %arg2: !pto.tile_buf<bias, 1x64xf32>, %arg3: !pto.tile_buf<acc, 32x64xf32>) {
      pto.tmatmul.bias ins(%arg0, %arg1, %arg2 : !pto.tile_buf<left, 32x128xbf16>, !pto.tile_buf<right, 128x64xbf16>, !pto.tile_buf<bias, 1x64xf32>) outs(%arg3 : !pto.tile_buf<acc, 32x64xf32>)
      return
    }
    func.func @vsel(%arg0: !pto.vreg<128xbf16>, %arg1: !pto.vreg<128xbf16>, %arg2: !pto.mask<b16>) {
      %0 = pto.vsel %arg0, %arg1, %arg2 : !pto.vreg<128xbf16>, !pto.vreg<128xbf16>, !pto.mask<b16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vabs(%arg0: !pto.vreg<128xbf16>) {
      %0 = pto.vabs %arg0 : !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vneg(%arg0: !pto.vreg<128xbf16>) {
      %0 = pto.vneg %arg0 : !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vrelu(%arg0: !pto.vreg<128xbf16>) {
      %0 = pto.vrelu %arg0 : !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vadds(%arg0: !pto.vreg<128xbf16>, %arg1: bf16, %arg2: !pto.mask<b16>) {
      %0 = pto.vadds %arg0, %arg1, %arg2 : !pto.vreg<128xbf16>, bf16, !pto.mask<b16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vsub(%arg0: !pto.vreg<128xbf16>, %arg1: !pto.vreg<128xbf16>) {
      %0 = pto.vsub %arg0, %arg1 : !pto.vreg<128xbf16>, !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vsubs(%arg0: !pto.vreg<128xbf16>, %arg1: bf16, %arg2: !pto.mask<b16>) {
      %0 = pto.vsubs %arg0, %arg1, %arg2 : !pto.vreg<128xbf16>, bf16, !pto.mask<b16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vmul(%arg0: !pto.vreg<128xbf16>, %arg1: !pto.vreg<128xbf16>) {
      %0 = pto.vmul %arg0, %arg1 : !pto.vreg<128xbf16>, !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vmax(%arg0: !pto.vreg<128xbf16>, %arg1: !pto.vreg<128xbf16>) {
      %0 = pto.vmax %arg0, %arg1 : !pto.vreg<128xbf16>, !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vmaxs(%arg0: !pto.vreg<128xbf16>, %arg1: bf16, %arg2: !pto.mask<b16>) {
      %0 = pto.vmaxs %arg0, %arg1, %arg2 : !pto.vreg<128xbf16>, bf16, !pto.mask<b16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vmin(%arg0: !pto.vreg<128xbf16>, %arg1: !pto.vreg<128xbf16>) {
      %0 = pto.vmin %arg0, %arg1 : !pto.vreg<128xbf16>, !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vmins(%arg0: !pto.vreg<128xbf16>, %arg1: bf16, %arg2: !pto.mask<b16>) {
      %0 = pto.vmins %arg0, %arg1, %arg2 : !pto.vreg<128xbf16>, bf16, !pto.mask<b16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vlrelu(%arg0: !pto.vreg<128xbf16>, %arg1: bf16, %arg2: !pto.mask<b16>) {
      %0 = pto.vlrelu %arg0, %arg1, %arg2 : !pto.vreg<128xbf16>, bf16, !pto.mask<b16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vexp(%arg0: !pto.vreg<128xbf16>) {
      %0 = pto.vexp %arg0 : !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vln(%arg0: !pto.vreg<128xbf16>) {
      %0 = pto.vln %arg0 : !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vrsqrt(%arg0: !pto.vreg<128xbf16>) {
      %0 = pto.vrsqrt %arg0 : !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vrec(%arg0: !pto.vreg<128xbf16>) {
      %0 = pto.vrec %arg0 : !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vdiv(%arg0: !pto.vreg<128xbf16>, %arg1: !pto.vreg<128xbf16>) {
      %0 = pto.vdiv %arg0, %arg1 : !pto.vreg<128xbf16>, !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vsqrt(%arg0: !pto.vreg<128xbf16>) {
      %0 = pto.vsqrt %arg0 : !pto.vreg<128xbf16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @trowexpandsub(%arg0: !pto.tile_buf<vec, 32x512xf32, valid=?x?>, %arg1: !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>, %arg2: !pto.tile_buf<vec, 32x512xf32, valid=?x?>) {
      pto.trowexpandsub ins(%arg0, %arg1 : !pto.tile_buf<vec, 32x512xf32, valid=?x?>, !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>) outs(%arg2 : !pto.tile_buf<vec, 32x512xf32, valid=?x?>)
      return
    }
    func.func @trowexpanddiv(%arg0: !pto.tile_buf<vec, 32x512xf32, valid=?x?>, %arg1: !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>, %arg2: !pto.tile_buf<vec, 32x512xf32, valid=?x?>) {
      pto.trowexpanddiv ins(%arg0, %arg1 : !pto.tile_buf<vec, 32x512xf32, valid=?x?>, !pto.tile_buf<vec, 32x1xf32, valid=?x?, blayout=col_major>) outs(%arg2 : !pto.tile_buf<vec, 32x512xf32, valid=?x?>)
      return
    }
    func.func @tdivs(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: bf16, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tdivs ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, bf16) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tmaxs(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: bf16, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tmaxs ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, bf16) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tmins(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: bf16, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tmins ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, bf16) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tmuls(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: bf16, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tmuls ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, bf16) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tlrelu(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: bf16, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tlrelu ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, bf16) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @tsubs(%arg0: !pto.tile_buf<vec, 16x64xbf16>, %arg1: bf16, %arg2: !pto.tile_buf<vec, 16x64xbf16>) {
      pto.tsubs ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xbf16>, bf16) outs(%arg2 : !pto.tile_buf<vec, 16x64xbf16>)
      return
    }
    func.func @vcadd(%arg0: !pto.vreg<128xbf16>, %arg1: !pto.mask<b16>) {
      %0 = pto.vcadd %arg0, %arg1 : !pto.vreg<128xbf16>, !pto.mask<b16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vcmax(%arg0: !pto.vreg<128xbf16>, %arg1: !pto.mask<b16>) {
      %0 = pto.vcmax %arg0, %arg1 : !pto.vreg<128xbf16>, !pto.mask<b16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @vcmin(%arg0: !pto.vreg<128xbf16>, %arg1: !pto.mask<b16>) {
      %0 = pto.vcmin %arg0, %arg1 : !pto.vreg<128xbf16>, !pto.mask<b16> -> !pto.vreg<128xbf16>
      return
    }
    func.func @trowexpandadd(%arg0: !pto.tile_buf<vec, 5x48xf16>, %arg1: !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, %arg2: !pto.tile_buf<vec, 5x48xf16>) {
      pto.trowexpandadd ins(%arg0, %arg1 : !pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 5x1xf16, blayout=col_major>) outs(%arg2 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @trowexpandmax(%arg0: !pto.tile_buf<vec, 5x48xf16>, %arg1: !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, %arg2: !pto.tile_buf<vec, 5x48xf16>) {
      pto.trowexpandmax ins(%arg0, %arg1 : !pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 5x1xf16, blayout=col_major>) outs(%arg2 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @trowexpandmin(%arg0: !pto.tile_buf<vec, 5x48xf16>, %arg1: !pto.tile_buf<vec, 5x1xf16, blayout=col_major>, %arg2: !pto.tile_buf<vec, 5x48xf16>) {
      pto.trowexpandmin ins(%arg0, %arg1 : !pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 5x1xf16, blayout=col_major>) outs(%arg2 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @tcolexpand(%arg0: !pto.tile_buf<vec, 1x48xf16>, %arg1: !pto.tile_buf<vec, 5x48xf16>) {
      pto.tcolexpand ins(%arg0 : !pto.tile_buf<vec, 1x48xf16>) outs(%arg1 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @tcolexpandadd(%arg0: !pto.tile_buf<vec, 5x48xf16>, %arg1: !pto.tile_buf<vec, 1x48xf16>, %arg2: !pto.tile_buf<vec, 5x48xf16>) {
      pto.tcolexpandadd ins(%arg0, %arg1 : !pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>) outs(%arg2 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @tcolexpandsub(%arg0: !pto.tile_buf<vec, 5x48xf16>, %arg1: !pto.tile_buf<vec, 1x48xf16>, %arg2: !pto.tile_buf<vec, 5x48xf16>) {
      pto.tcolexpandsub ins(%arg0, %arg1 : !pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>) outs(%arg2 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @tcolexpandmul(%arg0: !pto.tile_buf<vec, 5x48xf16>, %arg1: !pto.tile_buf<vec, 1x48xf16>, %arg2: !pto.tile_buf<vec, 5x48xf16>) {
      pto.tcolexpandmul ins(%arg0, %arg1 : !pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>) outs(%arg2 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @tcolexpanddiv(%arg0: !pto.tile_buf<vec, 5x48xf16>, %arg1: !pto.tile_buf<vec, 1x48xf16>, %arg2: !pto.tile_buf<vec, 5x48xf16>) {
      pto.tcolexpanddiv ins(%arg0, %arg1 : !pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>) outs(%arg2 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @tcolexpandmax(%arg0: !pto.tile_buf<vec, 5x48xf16>, %arg1: !pto.tile_buf<vec, 1x48xf16>, %arg2: !pto.tile_buf<vec, 5x48xf16>) {
      pto.tcolexpandmax ins(%arg0, %arg1 : !pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>) outs(%arg2 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @tcolexpandmin(%arg0: !pto.tile_buf<vec, 5x48xf16>, %arg1: !pto.tile_buf<vec, 1x48xf16>, %arg2: !pto.tile_buf<vec, 5x48xf16>) {
      pto.tcolexpandmin ins(%arg0, %arg1 : !pto.tile_buf<vec, 5x48xf16>, !pto.tile_buf<vec, 1x48xf16>) outs(%arg2 : !pto.tile_buf<vec, 5x48xf16>)
      return
    }
    func.func @tinsert(%arg0: !pto.tile_buf<vec, 8x32xf16, valid=5x30>, %arg1: index, %arg2: index, %arg3: !pto.tile_buf<vec, 32x128xf16>) {
      pto.tinsert ins(%arg0, %arg1, %arg2 : !pto.tile_buf<vec, 8x32xf16, valid=5x30>, index, index) outs(%arg3 : !pto.tile_buf<vec, 32x128xf16>)
      return
    }
    func.func @pset_b16() {
      %0 = pto.pset_b16 "PAT_ALL" : !pto.mask<b16>
      return
    }
    func.func @plt_b32(%arg0: i32) {
      %result = pto.plt_b32 %arg0 : i32 -> !pto.mask<b32>
      return
    }
    func.func @tnot(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: !pto.tile_buf<vec, 16x64xi16>) {
      pto.tnot ins(%arg0 : !pto.tile_buf<vec, 16x64xi16>) outs(%arg1 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @tand(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: !pto.tile_buf<vec, 16x64xi16>, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.tand ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @tor(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: !pto.tile_buf<vec, 16x64xi16>, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.tor ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @txor(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: !pto.tile_buf<vec, 16x64xi16>, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.txor ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @tshl(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: !pto.tile_buf<vec, 16x64xi16>, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.tshl ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @tshr(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: !pto.tile_buf<vec, 16x64xi16>, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.tshr ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, !pto.tile_buf<vec, 16x64xi16>) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @tcolmax(%arg0: !pto.tile_buf<vec, 16x24xi16, valid=?x?>, %arg1: !pto.tile_buf<vec, 1x24xi16>) {
      pto.tcolmax ins(%arg0 : !pto.tile_buf<vec, 16x24xi16, valid=?x?>) outs(%arg1 : !pto.tile_buf<vec, 1x24xi16>)
      return
    }
    func.func @vnot(%arg0: !pto.vreg<128xi16>) {
      %0 = pto.vnot %arg0 : !pto.vreg<128xi16> -> !pto.vreg<128xi16>
      return
    }
    func.func @vand(%arg0: !pto.vreg<128xi16>, %arg1: !pto.vreg<128xi16>) {
      %0 = pto.vand %arg0, %arg1 : !pto.vreg<128xi16>, !pto.vreg<128xi16> -> !pto.vreg<128xi16>
      return
    }
    func.func @vor(%arg0: !pto.vreg<128xi16>, %arg1: !pto.vreg<128xi16>) {
      %0 = pto.vor %arg0, %arg1 : !pto.vreg<128xi16>, !pto.vreg<128xi16> -> !pto.vreg<128xi16>
      return
    }
    func.func @vxor(%arg0: !pto.vreg<128xi16>, %arg1: !pto.vreg<128xi16>) {
      %0 = pto.vxor %arg0, %arg1 : !pto.vreg<128xi16>, !pto.vreg<128xi16> -> !pto.vreg<128xi16>
      return
    }
    func.func @vshl(%arg0: !pto.vreg<128xi16>, %arg1: !pto.vreg<128xi16>) {
      %0 = pto.vshl %arg0, %arg1 : !pto.vreg<128xi16>, !pto.vreg<128xi16> -> !pto.vreg<128xi16>
      return
    }
    func.func @vshls(%arg0: !pto.vreg<128xi16>, %arg1: i16, %arg2: !pto.mask<b16>) {
      %0 = pto.vshls %arg0, %arg1, %arg2 : !pto.vreg<128xi16>, i16, !pto.mask<b16> -> !pto.vreg<128xi16>
      return
    }
    func.func @vshr(%arg0: !pto.vreg<128xi16>, %arg1: !pto.vreg<128xi16>) {
      %0 = pto.vshr %arg0, %arg1 : !pto.vreg<128xi16>, !pto.vreg<128xi16> -> !pto.vreg<128xi16>
      return
    }
    func.func @vshrs(%arg0: !pto.vreg<128xi16>, %arg1: i16, %arg2: !pto.mask<b16>) {
      %0 = pto.vshrs %arg0, %arg1, %arg2 : !pto.vreg<128xi16>, i16, !pto.mask<b16> -> !pto.vreg<128xi16>
      return
    }
    func.func @tands(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: i32, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.tands ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, i32) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @tors(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: i32, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.tors ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, i32) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @tshls(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: i32, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.tshls ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, i32) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @tshrs(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: i32, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.tshrs ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, i32) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @txors(%arg0: !pto.tile_buf<vec, 16x64xi16>, %arg1: i32, %arg2: !pto.tile_buf<vec, 16x64xi16>) {
      pto.txors ins(%arg0, %arg1 : !pto.tile_buf<vec, 16x64xi16>, i32) outs(%arg2 : !pto.tile_buf<vec, 16x64xi16>)
      return
    }
    func.func @tcolprod(%arg0: !pto.tile_buf<vec, 8x32xi32, valid=?x?>, %arg1: !pto.tile_buf<vec, 1x32xi32, blayout=col_major>) {
      pto.tcolprod ins(%arg0 : !pto.tile_buf<vec, 8x32xi32, valid=?x?>) outs(%arg1 : !pto.tile_buf<vec, 1x32xi32, blayout=col_major>)
      return
    }
    func.func @plt_b8(%arg0: i32) {
      %result = pto.plt_b8 %arg0 : i32 -> !pto.mask<b8>
      return
    }
    func.func @pset_b8() {
      %0 = pto.pset_b8 "PAT_ALL" : !pto.mask<b8>
      return
    }
    func.func @vbitcast(%arg0: !pto.vreg<64xui32>) {
      %0 = pto.vbitcast %arg0 : !pto.vreg<64xui32> -> !pto.vreg<128xui16>
      return
    }
    func.func @trowprod(%arg0: !pto.tile_buf<vec, 3x48xbf16, valid=?x?>, %arg1: !pto.tile_buf<vec, 3x48xbf16>, %arg2: !pto.tile_buf<vec, 3x1xbf16, valid=?x1, blayout=col_major>) {
      pto.trowprod ins(%arg0, %arg1 : !pto.tile_buf<vec, 3x48xbf16, valid=?x?>, !pto.tile_buf<vec, 3x48xbf16>) outs(%arg2 : !pto.tile_buf<vec, 3x1xbf16, valid=?x1, blayout=col_major>)
      return
    }
  }
}
