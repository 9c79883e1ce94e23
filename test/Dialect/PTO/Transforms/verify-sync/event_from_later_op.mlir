// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics

// The add waits for an event that only a later op records.

func.func @event_from_later_op(%x: !pto.ptr<f32, gm>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xf32>
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x64xf32>
  %a = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32>
  // expected-error @below {{'pto.tadd' op waits for the event of an op that does not come before it [sync-event-order]}}
  pto.tadd ins(%a, %a : !pto.tile_buf<vec, 16x64xf32>, !pto.tile_buf<vec, 16x64xf32>) outs(%a : !pto.tile_buf<vec, 16x64xf32>) wait(%loaded)
  // expected-note @below {{the event is recorded here; to wait for it on the next trip of a loop, carry it in iter_args}}
  %loaded = pto.tload ins(%w : !pto.partition_tensor_view<16x64xf32>) outs(%a : !pto.tile_buf<vec, 16x64xf32>) -> !pto.event
  return
}
