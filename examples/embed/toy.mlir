// z = x * x on 1000 values. Nothing orders the three ops.
!tile = !pto.tile_buf<vec, 1x1024xf32>
!view = !pto.tensor_view<?xf32>
!window = !pto.partition_tensor_view<1024xf32>

func.func @square(%x: !pto.ptr<f32>, %z: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1000 : index
  %size = arith.constant 1024 : index
  %x_view = pto.make_tensor_view %x, shape = [%n], strides = [%c1] : !view
  %z_view = pto.make_tensor_view %z, shape = [%n], strides = [%c1] : !view
  %from = pto.partition_view %x_view, offsets = [%c0], sizes = [%size] : !view -> !window
  %to = pto.partition_view %z_view, offsets = [%c0], sizes = [%size] : !view -> !window
  %a = pto.alloc_tile : !tile
  %b = pto.alloc_tile : !tile
  pto.tload ins(%from : !window) outs(%a : !tile)
  toy.square %a into %b : !tile, !tile
  pto.tstore ins(%b : !tile) outs(%to : !window)
  return
}
