// RUN: pto-opt %s --split-input-file --verify-diagnostics --pto-events-to-flags | FileCheck %s

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// One flag covers both loads.
// CHECK-LABEL: @two_producers
// CHECK-NEXT: pto.tload
// CHECK-NEXT: pto.tload
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
// CHECK-NEXT: pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
// CHECK-NEXT: pto.tadd
// CHECK-NEXT: return
func.func @two_producers(%w: !window, %a: !tile, %b: !tile) {
  %e = pto.tload ins(%w : !window) outs(%a : !tile) -> !pto.event
  %f = pto.tload ins(%w : !window) outs(%b : !tile) -> !pto.event
  pto.tadd ins(%a, %b : !tile, !tile) outs(%a : !tile) wait(%e, %f)
  pto.tsync
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// CHECK-LABEL: @carried_event
// CHECK-NOT:  pto.event
// CHECK:      pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
// CHECK-NEXT: scf.for %{{[^(]*}} {
// CHECK-NEXT:   pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
// CHECK-NOT:  pto.event
func.func @carried_event(%w: !window, %a: !tile, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = pto.completed_event : !pto.event
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%free = %none) -> !pto.event {
    %loaded = pto.tload ins(%w : !window) outs(%a : !tile) wait(%free) -> !pto.event
    %used = pto.texp ins(%a : !tile) outs(%a : !tile) wait(%loaded) -> !pto.event
    scf.yield %used : !pto.event
  }
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// The race is left for the verifier to report.
// CHECK-LABEL: @race_stays
// CHECK-NOT: _flag
// CHECK: return
func.func @race_stays(%w: !window, %a: !tile) {
  %loaded = pto.tload ins(%w : !window) outs(%a : !tile) -> !pto.event
  pto.texp ins(%a : !tile) outs(%a : !tile)
  return
}
