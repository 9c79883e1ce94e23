// x[rows, 4096] (bf16) to MXFP4: q[rows, 2048] pairs and scales[rows, 128]. One block for each row.
// Grid: 32

!x = !pto.tile_buf<vec, 1x4096xbf16>
!q = !pto.tile_buf<vec, 1x2048x!pto.f4E2M1x2>
!scales = !pto.tile_buf<vec, 1x128xf8E8M0FNU>
!x_view = !pto.tensor_view<?x?xbf16>
!q_view = !pto.tensor_view<?x?x!pto.f4E2M1x2>
!scales_view = !pto.tensor_view<?x?xf8E8M0FNU>
!x_window = !pto.partition_tensor_view<1x4096xbf16>
!q_window = !pto.partition_tensor_view<1x2048x!pto.f4E2M1x2>
!scales_window = !pto.partition_tensor_view<1x128xf8E8M0FNU>

func.func @quantize(%x: !pto.ptr<bf16>, %q: !pto.ptr<!pto.f4E2M1x2> {llvm.noalias},
                    %scales: !pto.ptr<f8E8M0FNU> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.constant 4096 : index
  %pairs = arith.constant 2048 : index
  %groups = arith.constant 128 : index
  %block = pto.get_block_idx
  %blocks = pto.get_block_num
  %row = arith.index_cast %block : i64 to index
  %rows = arith.index_cast %blocks : i64 to index
  %x_view = pto.make_tensor_view %x, shape = [%rows, %k], strides = [%k, %c1] : !x_view
  %q_view = pto.make_tensor_view %q, shape = [%rows, %pairs], strides = [%pairs, %c1] : !q_view
  %scales_view = pto.make_tensor_view %scales, shape = [%rows, %groups], strides = [%groups, %c1] : !scales_view
  %x_window = pto.partition_view %x_view, offsets = [%row, %c0], sizes = [%c1, %k] : !x_view -> !x_window
  %q_window = pto.partition_view %q_view, offsets = [%row, %c0], sizes = [%c1, %pairs] : !q_view -> !q_window
  %scales_window = pto.partition_view %scales_view, offsets = [%row, %c0], sizes = [%c1, %groups]
      : !scales_view -> !scales_window

  %x_tile = pto.alloc_tile : !x
  %q_tile = pto.alloc_tile : !q
  %scales_tile = pto.alloc_tile : !scales
  pto.tload ins(%x_window : !x_window) outs(%x_tile : !x)
  pto.tquant.mx ins(%x_tile : !x) outs(%q_tile, %scales_tile : !q, !scales)
  pto.tstore ins(%q_tile : !q) outs(%q_window : !q_window)
  pto.tstore ins(%scales_tile : !scales) outs(%scales_window : !scales_window)
  return
}
