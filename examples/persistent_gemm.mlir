// C[M,N] = A[M,K] * B[N,K]^T in f16, pipelined by hand for an Ascend cube core. K is positive.
// Launch any number of blocks: each takes every n-th 128x256 tile of C.
//
// A comes in panels of 128x512 and B in panels of 256x256, both double-buffered. That is 512 KiB of
// mat tiles, far more than a GPU's LDS. Slices of 64 along K go through double-buffered left and
// right tiles.
//
//   TLOAD <-> TMOV_M2L     ids 0 and 1 guard the A panels, 2 and 3 the B panels
//   TMOV_M2L <-> TMATMUL   ids 0 and 1 guard the slices
//   TMATMUL <-> TSTORE_ACC id 0 guards the accumulator

!a_panel = !pto.tile_buf<mat, 128x512xf16, blayout=col_major, slayout=row_major>
!b_panel = !pto.tile_buf<mat, 256x256xf16, slayout=col_major>
!left = !pto.tile_buf<left, 128x64xf16, slayout=row_major>
!right = !pto.tile_buf<right, 64x256xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 128x256xf32, blayout=col_major, slayout=row_major, fractal=1024>
!a_ring = !pto.multi_tile_buf<!a_panel, count=2>
!b_ring = !pto.multi_tile_buf<!b_panel, count=2>
!view = !pto.tensor_view<?x?xf16>
!a_window = !pto.partition_tensor_view<128x512xf16>
!b_window = !pto.partition_tensor_view<256x256xf16>
!c_window = !pto.partition_tensor_view<128x256xf16>

module attributes {pto.target_arch = "a2a3"} {
  func.func @persistent_gemm(%a: !pto.ptr<f16>, %b: !pto.ptr<f16>, %c: !pto.ptr<f16>,
                             %m32: i32, %n32: i32, %k32: i32) {
    pto.section.cube {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c128 = arith.constant 128 : index
      %c256 = arith.constant 256 : index
      %c512 = arith.constant 512 : index
      %c64 = arith.constant 64 : index
      %m = arith.index_cast %m32 : i32 to index
      %n = arith.index_cast %n32 : i32 to index
      %k = arith.index_cast %k32 : i32 to index
      %block64 = pto.get_block_idx
      %blocks64 = pto.get_block_num
      %block = arith.index_cast %block64 : i64 to index
      %blocks = arith.index_cast %blocks64 : i64 to index
      %down = arith.ceildivsi %m, %c128 : index
      %across = arith.ceildivsi %n, %c256 : index
      %tiles = arith.muli %down, %across : index
      %panels = arith.ceildivsi %k, %c512 : index
      %has_work = arith.cmpi sgt, %panels, %c0 : index
      pto.assume %has_work

      %a_view = pto.make_tensor_view %a, shape = [%m, %k], strides = [%k, %c1] : !view
      %b_view = pto.make_tensor_view %b, shape = [%k, %n], strides = [%c1, %k] {layout = #pto.layout<dn>} : !view
      %c_view = pto.make_tensor_view %c, shape = [%m, %n], strides = [%n, %c1] : !view
      %a_ring = pto.alloc_multi_tile : !a_ring
      %b_ring = pto.alloc_multi_tile : !b_ring
      %left0 = pto.alloc_tile : !left
      %left1 = pto.alloc_tile : !left
      %right0 = pto.alloc_tile : !right
      %right1 = pto.alloc_tile : !right
      %acc = pto.alloc_tile : !acc

      pto.record_event[<TMOV_M2L>, <TLOAD>, <EVENT_ID0>]
      pto.record_event[<TMOV_M2L>, <TLOAD>, <EVENT_ID1>]
      pto.record_event[<TMOV_M2L>, <TLOAD>, <EVENT_ID2>]
      pto.record_event[<TMOV_M2L>, <TLOAD>, <EVENT_ID3>]
      pto.record_event[<TMATMUL>, <TMOV_M2L>, <EVENT_ID0>]
      pto.record_event[<TMATMUL>, <TMOV_M2L>, <EVENT_ID1>]
      pto.record_event[<TSTORE_ACC>, <TMATMUL>, <EVENT_ID0>]

      scf.for %tile = %block to %tiles step %blocks {
        %tile_row = arith.divsi %tile, %across : index
        %tile_col = arith.remsi %tile, %across : index
        %row = arith.muli %tile_row, %c128 : index
        %col = arith.muli %tile_col, %c256 : index

        %a_first = pto.multi_tile_get %a_ring[%c0] : !a_ring -> !a_panel
        %a_start = pto.partition_view %a_view, offsets = [%row, %c0], sizes = [%c128, %c512] : !view -> !a_window
        pto.wait_event[<TMOV_M2L>, <TLOAD>, <EVENT_ID0>]
        pto.tload ins(%a_start : !a_window) outs(%a_first : !a_panel)
        pto.record_event[<TLOAD>, <TMOV_M2L>, <EVENT_ID0>]
        pto.wait_event[<TSTORE_ACC>, <TMATMUL>, <EVENT_ID0>]

        scf.for %panel = %c0 to %panels step %c1 {
          %slot = arith.remsi %panel, %c2 : index
          %k_panel = arith.muli %panel, %c512 : index
          %a_panel = pto.multi_tile_get %a_ring[%slot] : !a_ring -> !a_panel
          pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_MTE1>, %slot]

          scf.for %half = %c0 to %c2 step %c1 {
            %b_id = arith.addi %half, %c2 : index
            %k_half = arith.muli %half, %c256 : index
            %kk = arith.addi %k_panel, %k_half : index
            %b_panel = pto.multi_tile_get %b_ring[%half] : !b_ring -> !b_panel
            %b_window = pto.partition_view %b_view, offsets = [%kk, %col], sizes = [%c256, %c256] : !view -> !b_window
            pto.wait_flag_dyn[<PIPE_MTE1>, <PIPE_MTE2>, %b_id]
            pto.tload ins(%b_window : !b_window) outs(%b_panel : !b_panel)
            pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_MTE1>, %b_id]
            pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_MTE1>, %b_id]

            scf.for %b_even = %c0 to %c256 step %c128 {
              %a_even = arith.addi %k_half, %b_even : index
              pto.wait_event[<TMATMUL>, <TMOV_M2L>, <EVENT_ID0>]
              pto.textract ins(%a_panel, %c0, %a_even : !a_panel, index, index) outs(%left0 : !left)
              pto.textract ins(%b_panel, %b_even, %c0 : !b_panel, index, index) outs(%right0 : !right)
              pto.record_event[<TMOV_M2L>, <TMATMUL>, <EVENT_ID0>]
              pto.wait_event[<TMOV_M2L>, <TMATMUL>, <EVENT_ID0>]
              %k_even = arith.addi %k_panel, %a_even : index
              %first = arith.cmpi eq, %k_even, %c0 : index
              scf.if %first {
                pto.tmatmul ins(%left0, %right0 : !left, !right) outs(%acc : !acc)
              } else {
                pto.tmatmul.acc ins(%acc, %left0, %right0 : !acc, !left, !right) outs(%acc : !acc)
              }
              pto.record_event[<TMATMUL>, <TMOV_M2L>, <EVENT_ID0>]

              %a_odd = arith.addi %a_even, %c64 : index
              %b_odd = arith.addi %b_even, %c64 : index
              pto.wait_event[<TMATMUL>, <TMOV_M2L>, <EVENT_ID1>]
              pto.textract ins(%a_panel, %c0, %a_odd : !a_panel, index, index) outs(%left1 : !left)
              pto.textract ins(%b_panel, %b_odd, %c0 : !b_panel, index, index) outs(%right1 : !right)
              pto.record_event[<TMOV_M2L>, <TMATMUL>, <EVENT_ID1>]
              pto.wait_event[<TMOV_M2L>, <TMATMUL>, <EVENT_ID1>]
              pto.tmatmul.acc ins(%acc, %left1, %right1 : !acc, !left, !right) outs(%acc : !acc)
              pto.record_event[<TMATMUL>, <TMOV_M2L>, <EVENT_ID1>]
            }
            pto.set_flag_dyn[<PIPE_MTE1>, <PIPE_MTE2>, %b_id]
          }
          pto.set_flag_dyn[<PIPE_MTE1>, <PIPE_MTE2>, %slot]

          // The next A panel goes to the other slot, so its load overlaps the work above.
          %next = arith.addi %panel, %c1 : index
          %has_next = arith.cmpi slt, %next, %panels : index
          scf.if %has_next {
            %next_slot = arith.remsi %next, %c2 : index
            %k_next = arith.muli %next, %c512 : index
            %a_next = pto.multi_tile_get %a_ring[%next_slot] : !a_ring -> !a_panel
            %a_window = pto.partition_view %a_view, offsets = [%row, %k_next], sizes = [%c128, %c512] : !view -> !a_window
            pto.wait_flag_dyn[<PIPE_MTE1>, <PIPE_MTE2>, %next_slot]
            pto.tload ins(%a_window : !a_window) outs(%a_next : !a_panel)
            pto.set_flag_dyn[<PIPE_MTE2>, <PIPE_MTE1>, %next_slot]
          }
        }

        %c_window = pto.partition_view %c_view, offsets = [%row, %col], sizes = [%c128, %c256] : !view -> !c_window
        pto.record_event[<TMATMUL>, <TSTORE_ACC>, <EVENT_ID0>]
        pto.wait_event[<TMATMUL>, <TSTORE_ACC>, <EVENT_ID0>]
        pto.tstore ins(%acc : !acc) outs(%c_window : !c_window)
        pto.record_event[<TSTORE_ACC>, <TMATMUL>, <EVENT_ID0>]
      }

      pto.wait_event[<TMOV_M2L>, <TLOAD>, <EVENT_ID0>]
      pto.wait_event[<TMOV_M2L>, <TLOAD>, <EVENT_ID1>]
      pto.wait_event[<TMOV_M2L>, <TLOAD>, <EVENT_ID2>]
      pto.wait_event[<TMOV_M2L>, <TLOAD>, <EVENT_ID3>]
      pto.wait_event[<TMATMUL>, <TMOV_M2L>, <EVENT_ID0>]
      pto.wait_event[<TMATMUL>, <TMOV_M2L>, <EVENT_ID1>]
      pto.wait_event[<TSTORE_ACC>, <TMATMUL>, <EVENT_ID0>]
    }
    return
  }
}
