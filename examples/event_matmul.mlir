// C[M,N] (f32) = A[M,K] * B[K,N] in f16, ordered by events alone. K is positive.
// Launch ceil(M/64) * ceil(N/64) blocks.

!left = !pto.tile_buf<left, 64x32xf16>
!right = !pto.tile_buf<right, 32x64xf16>
!acc = !pto.tile_buf<acc, 64x64xf32>
!view = !pto.tensor_view<?x?xf16>
!a_window = !pto.partition_tensor_view<64x32xf16>
!b_window = !pto.partition_tensor_view<32x64xf16>
!c_window = !pto.partition_tensor_view<64x64xf32>

func.func @event_matmul(%a: !pto.ptr<f16>, %b: !pto.ptr<f16>, %c: !pto.ptr<f32>,
                        %m32: i32, %n32: i32, %k32: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %m = arith.index_cast %m32 : i32 to index
  %n = arith.index_cast %n32 : i32 to index
  %k = arith.index_cast %k32 : i32 to index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %across = arith.ceildivui %n, %c64 : index
  %block_row = arith.divui %block, %across : index
  %block_col = arith.remui %block, %across : index
  %row = arith.muli %block_row, %c64 : index
  %col = arith.muli %block_col, %c64 : index

  %a_view = pto.make_tensor_view %a, shape = [%m, %k], strides = [%k, %c1] : !view
  %b_view = pto.make_tensor_view %b, shape = [%k, %n], strides = [%n, %c1] : !view
  %c_view = pto.make_tensor_view %c, shape = [%m, %n], strides = [%n, %c1] : !pto.tensor_view<?x?xf32>
  %left = pto.alloc_tile : !left
  %right = pto.alloc_tile : !right
  %acc = pto.alloc_tile : !acc

  // Each trip's loads overwrite what the last trip's matmul read, so its event is carried.
  %nothing = pto.completed_event : !pto.event
  %summed = scf.for %kk = %c0 to %k step %c32 iter_args(%used = %nothing) -> !pto.event {
    %a_window = pto.partition_view %a_view, offsets = [%row, %kk], sizes = [%c64, %c32] : !view -> !a_window
    %b_window = pto.partition_view %b_view, offsets = [%kk, %col], sizes = [%c32, %c64] : !view -> !b_window
    %has_a = pto.tload ins(%a_window : !a_window) outs(%left : !left) wait(%used) -> !pto.event
    %has_b = pto.tload ins(%b_window : !b_window) outs(%right : !right) wait(%used) -> !pto.event
    %first = arith.cmpi eq, %kk, %c0 : index
    %done = scf.if %first -> !pto.event {
      %e = pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
          wait(%has_a, %has_b) -> !pto.event
      scf.yield %e : !pto.event
    } else {
      %e = pto.tmatmul.acc ins(%acc, %left, %right : !acc, !left, !right) outs(%acc : !acc)
          wait(%has_a, %has_b) -> !pto.event
      scf.yield %e : !pto.event
    }
    scf.yield %done : !pto.event
  }

  %c_window = pto.partition_view %c_view, offsets = [%row, %col], sizes = [%c64, %c64]
      : !pto.tensor_view<?x?xf32> -> !c_window
  pto.tstore ins(%acc : !acc) outs(%c_window : !c_window) wait(%summed)
  return
}
