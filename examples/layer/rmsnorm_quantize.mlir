// The MXFP4 of x / sqrt(mean(x^2) + epsilon) * weight, for x[rows, 4096] and weight[4096] in bf16.
// Nothing is rounded to bf16 in between. One block for each row.
// Grid: 32

!x = !pto.tile_buf<vec, 1x4096xbf16>
!wide = !pto.tile_buf<vec, 1x4096xf32>
!number = !pto.tile_buf<vec, 1x1xf32>
!q = !pto.tile_buf<vec, 1x2048x!pto.f4E2M1x2>
!scales = !pto.tile_buf<vec, 1x128xf8E8M0FNU>
!x_view = !pto.tensor_view<?x?xbf16>
!q_view = !pto.tensor_view<?x?x!pto.f4E2M1x2>
!scales_view = !pto.tensor_view<?x?xf8E8M0FNU>
!x_window = !pto.partition_tensor_view<1x4096xbf16>
!q_window = !pto.partition_tensor_view<1x2048x!pto.f4E2M1x2>
!scales_window = !pto.partition_tensor_view<1x128xf8E8M0FNU>

func.func @rmsnorm_quantize(%x: !pto.ptr<bf16>, %weight: !pto.ptr<bf16>, %epsilon: f32,
                            %q: !pto.ptr<!pto.f4E2M1x2> {llvm.noalias},
                            %scales: !pto.ptr<f8E8M0FNU> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.constant 4096 : index
  %pairs = arith.constant 2048 : index
  %groups = arith.constant 128 : index
  %one_over_k = arith.constant 0.000244140625 : f32
  %block = pto.get_block_idx
  %blocks = pto.get_block_num
  %row = arith.index_cast %block : i64 to index
  %rows = arith.index_cast %blocks : i64 to index
  %x_view = pto.make_tensor_view %x, shape = [%rows, %k], strides = [%k, %c1] : !x_view
  %weight_view = pto.make_tensor_view %weight, shape = [%c1, %k], strides = [%k, %c1] : !x_view
  %q_view = pto.make_tensor_view %q, shape = [%rows, %pairs], strides = [%pairs, %c1] : !q_view
  %scales_view = pto.make_tensor_view %scales, shape = [%rows, %groups], strides = [%groups, %c1] : !scales_view
  %x_window = pto.partition_view %x_view, offsets = [%row, %c0], sizes = [%c1, %k] : !x_view -> !x_window
  %weight_window = pto.partition_view %weight_view, offsets = [%c0, %c0], sizes = [%c1, %k] : !x_view -> !x_window
  %q_window = pto.partition_view %q_view, offsets = [%row, %c0], sizes = [%c1, %pairs] : !q_view -> !q_window
  %scales_window = pto.partition_view %scales_view, offsets = [%row, %c0], sizes = [%c1, %groups]
      : !scales_view -> !scales_window

  %x_tile = pto.alloc_tile : !x
  %weight_tile = pto.alloc_tile : !x
  pto.tload ins(%x_window : !x_window) outs(%x_tile : !x)
  pto.tload ins(%weight_window : !x_window) outs(%weight_tile : !x)

  %values = pto.alloc_tile : !wide
  %squares = pto.alloc_tile : !wide
  %gains = pto.alloc_tile : !wide
  %factor = pto.alloc_tile : !number
  pto.tcvt ins(%x_tile : !x) outs(%values : !wide)
  pto.tmul ins(%values, %values : !wide, !wide) outs(%squares : !wide)
  pto.trowsum ins(%squares : !wide) outs(%factor : !number)
  pto.tmuls ins(%factor, %one_over_k : !number, f32) outs(%factor : !number)
  pto.tadds ins(%factor, %epsilon : !number, f32) outs(%factor : !number)
  pto.trsqrt ins(%factor : !number) outs(%factor : !number)
  pto.trowexpandmul ins(%values, %factor : !wide, !number) outs(%values : !wide)
  pto.tcvt ins(%weight_tile : !x) outs(%gains : !wide)
  pto.tmul ins(%values, %gains : !wide, !wide) outs(%values : !wide)

  %q_tile = pto.alloc_tile : !q
  %scales_tile = pto.alloc_tile : !scales
  pto.tquant.mx ins(%values : !wide) outs(%q_tile, %scales_tile : !q, !scales)
  pto.tstore ins(%q_tile : !q) outs(%q_window : !q_window)
  pto.tstore ins(%scales_tile : !scales) outs(%scales_window : !scales_window)
  return
}
