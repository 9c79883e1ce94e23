// y[i] = 2 * relu(x[i]) + 1 for i < n: tile ops take the relu, and vector ops do the rest.
// Launch ceil(n/1024) blocks. The two kernels hand the data over in different ways.

!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>
!tile = !pto.tile_buf<vec, 1x1024xf32>
!view = !pto.tensor_view<?xf32>
!window = !pto.partition_tensor_view<1x1024xf32>
!vreg = !pto.vreg<64xf32>

// Vector code reads the tile in place. Both run on V, so the handoff needs no flag.
func.func @through_ub(%x: !gm, %y: !gm, %n: index) {
  %tile = pto.alloc_tile : !tile
  %start, %bytes = func.call @my_chunk(%n) : (index) -> (index, i64)
  func.call @relu(%x, %n, %start, %tile) : (!gm, index, index, !tile) -> ()
  %data = pto.tile_buf_addr %tile : !tile -> !ub
  func.call @finish(%data, %y, %start, %bytes) : (!ub, !gm, index, i64) -> ()
  return
}

// The tile is stored to y and copied back. The store and the copy run on different pipes, so they
// need a flag like any other pair of accesses.
func.func @through_gm(%x: !gm, %y: !gm, %n: index) {
  %c1 = arith.constant 1 : index
  %chunk = arith.constant 1024 : index
  %address = arith.constant 0 : i64
  %tile = pto.alloc_tile : !tile
  %start, %bytes = func.call @my_chunk(%n) : (index) -> (index, i64)
  func.call @relu(%x, %n, %start, %tile) : (!gm, index, index, !tile) -> ()

  %view = pto.make_tensor_view %y, shape = [%n], strides = [%c1] : !view
  %window = pto.partition_view %view, offsets = [%start], sizes = [%chunk] : !view -> !window
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.tstore ins(%tile : !tile) outs(%window : !window)
  pto.set_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"]

  %stored = pto.addptr %y, %start : !gm -> !gm
  %data = pto.castptr %address : i64 -> !ub
  pto.wait_flag["PIPE_MTE3", "PIPE_MTE2", "EVENT_ID0"]
  pto.copy_gm_to_ubuf %stored, %data, %bytes : !gm, !ub, i64
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  func.call @finish(%data, %y, %start, %bytes) : (!ub, !gm, index, i64) -> ()
  return
}

// This block's first element, and the bytes of its chunk.
func.func private @my_chunk(%n: index) -> (index, i64) {
  %c4 = arith.constant 4 : index
  %chunk = arith.constant 1024 : index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %start = arith.muli %block, %chunk : index
  %left = arith.subi %n, %start : index
  %count = arith.minsi %left, %chunk : index
  %length = arith.muli %count, %c4 : index
  %bytes = arith.index_cast %length : index to i64
  return %start, %bytes : index, i64
}

func.func private @relu(%x: !gm, %n: index, %start: index, %tile: !tile) {
  %c1 = arith.constant 1 : index
  %chunk = arith.constant 1024 : index
  %view = pto.make_tensor_view %x, shape = [%n], strides = [%c1] : !view
  %window = pto.partition_view %view, offsets = [%start], sizes = [%chunk] : !view -> !window
  %loaded = pto.tload ins(%window : !window) outs(%tile : !tile) -> !pto.event
  pto.trelu ins(%tile : !tile) outs(%tile : !tile) wait(%loaded)
  return
}

func.func private @finish(%data: !ub, %y: !gm, %start: index, %bytes: i64) {
  %c0 = arith.constant 0 : index
  %lanes = arith.constant 64 : index
  %chunk = arith.constant 1024 : index
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  scf.for %i = %c0 to %chunk step %lanes {
    %v = pto.vlds %data[%i] : !ub -> !vreg
    %doubled = pto.vmuls %v, %two : !vreg, f32 -> !vreg
    %result = pto.vadds %doubled, %one : !vreg, f32 -> !vreg
    pto.vsts %result, %data[%i] : !vreg, !ub
  }
  %out = pto.addptr %y, %start : !gm -> !gm
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.copy_ubuf_to_gm %data, %out, %bytes : !ub, !gm, i64
  return
}
