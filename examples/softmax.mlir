// y[r, :] = softmax(x[r, :]) in f32, for rows of 1 to 1024 columns. Launch ceil(rows/8) blocks.
// The kernel has no synchronization, so it runs in program order.

!tile = !pto.tile_buf<vec, 8x1024xf32, valid=8x?>
!column = !pto.tile_buf<vec, 8x1xf32, blayout=col_major>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<8x1024xf32>

func.func @softmax(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %rows32: i32, %cols32: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %rows = arith.index_cast %rows32 : i32 to index
  %cols = arith.index_cast %cols32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %row = arith.muli %block, %c8 : index
  %x_view = pto.make_tensor_view %x, shape = [%rows, %cols], strides = [%cols, %c1] : !view
  %y_view = pto.make_tensor_view %y, shape = [%rows, %cols], strides = [%cols, %c1] : !view
  %x_window = pto.partition_view %x_view, offsets = [%row, %c0], sizes = [%c8, %cols] : !view -> !window
  %y_window = pto.partition_view %y_view, offsets = [%row, %c0], sizes = [%c8, %cols] : !view -> !window

  // The valid columns keep the zeros past a row's end out of the reductions.
  %t = pto.alloc_tile valid_col = %cols : !tile
  %max = pto.alloc_tile : !column
  %sum = pto.alloc_tile : !column
  pto.tload ins(%x_window : !window) outs(%t : !tile)
  pto.trowmax ins(%t : !tile) outs(%max : !column)
  pto.trowexpandsub ins(%t, %max : !tile, !column) outs(%t : !tile)
  pto.texp ins(%t : !tile) outs(%t : !tile)
  pto.trowsum ins(%t : !tile) outs(%sum : !column)
  pto.trecip ins(%sum : !column) outs(%sum : !column)
  pto.trowexpandmul ins(%t, %sum : !tile, !column) outs(%t : !tile)
  pto.tstore ins(%t : !tile) outs(%y_window : !window)
  return
}
