// RUN: pto-opt %s --split-input-file --verify-diagnostics --pto-insert-sync | FileCheck %s

!tile = !pto.tile_buf<vec, 16x64xf32>
!ring = !pto.multi_tile_buf<!tile, count=2>
!window = !pto.partition_tensor_view<16x64xf32>

// Each slot has its own flags, set once before the loop and awaited after it.
// CHECK-LABEL: @ring
// CHECK:      pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
// CHECK-NEXT: pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
// CHECK-NEXT: scf.for
// CHECK-NEXT:   %[[SLOT:.*]] = arith.remui
// CHECK-NEXT:   pto.multi_tile_get
// CHECK-NEXT:   pto.wait_flag["PIPE_V", "PIPE_MTE2", %[[SLOT]]]
// CHECK-NEXT:   pto.tload
// CHECK-NEXT:   pto.set_flag["PIPE_MTE2", "PIPE_V", %[[SLOT]]]
// CHECK-NEXT:   pto.wait_flag["PIPE_MTE2", "PIPE_V", %[[SLOT]]]
// CHECK-NEXT:   pto.texp
// CHECK-NEXT:   pto.set_flag["PIPE_V", "PIPE_MTE2", %[[SLOT]]]
// CHECK-NEXT: }
// CHECK-NEXT: pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
// CHECK-NEXT: pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
func.func @ring(%w: !window, %ring: !ring, %b: !tile, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %n step %c1 {
    %slot = arith.remui %i, %c2 : index
    %a = pto.multi_tile_get %ring[%slot] : !ring -> !tile
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.texp ins(%a : !tile) outs(%b : !tile)
  }
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// The author's flag stays, and orders the store after the load as well.
// CHECK-LABEL: @keeps_what_is_there
// CHECK-NEXT: pto.tload
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_LOADED"]
// CHECK-NEXT: pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_LOADED"]
// CHECK-NEXT: pto.texp
// CHECK-NEXT: pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
// CHECK-NEXT: pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
// CHECK-NEXT: pto.tstore
// CHECK-NEXT: return
func.func @keeps_what_is_there(%w: !window, %a: !tile, %b: !tile) {
  pto.tload ins(%w : !window) outs(%a : !tile)
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_LOADED"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_LOADED"]
  pto.texp ins(%a : !tile) outs(%b : !tile)
  pto.tstore ins(%b : !tile) outs(%w : !window)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// CHECK-LABEL: @one_armed_branch
// CHECK-NEXT: scf.if %[[P:.*]] {
// CHECK-NEXT:   pto.tload
// CHECK-NEXT:   pto.set_flag
// CHECK-NEXT: }
// CHECK-NEXT: scf.if %[[P]] {
// CHECK-NEXT:   pto.wait_flag
// CHECK-NEXT: }
// CHECK-NEXT: pto.texp
func.func @one_armed_branch(%w: !window, %a: !tile, %p: i1) {
  scf.if %p {
    pto.tload ins(%w : !window) outs(%a : !tile)
  }
  pto.texp ins(%a : !tile) outs(%a : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

// CHECK-LABEL: @same_pipe
// CHECK-NEXT: pto.texp
// CHECK-NEXT: pto.barrier <PIPE_V>
// CHECK-NEXT: pto.texp
module attributes {pto.target_arch = "a2a3"} {
  func.func @same_pipe(%a: !tile, %b: !tile) {
    pto.texp ins(%a : !tile) outs(%b : !tile)
    pto.texp ins(%b : !tile) outs(%b : !tile)
    return
  }
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// Flags go into a section, even for a loop around it.
// CHECK-LABEL: @section_in_loop
// CHECK:      pto.section.vector {
// CHECK-NEXT:   pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
// CHECK-NEXT: }
// CHECK-NEXT: scf.for
module attributes {pto.target_arch = "a5"} {
  func.func @section_in_loop(%w: !window, %a: !tile, %b: !tile, %n: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      pto.section.vector {
        pto.tload ins(%w : !window) outs(%a : !tile)
        pto.texp ins(%a : !tile) outs(%b : !tile)
      }
    }
    return
  }
}

// -----

func.func @own_flags_deadlock() {
  // expected-error @below {{PIPE_V waits forever: nothing has set the flag ["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] [sync-deadlock]}}
  // expected-note @below {{add pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] before this wait}}
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  return
}

// -----

func.func @recursion() {
  // expected-error @below {{cannot check the synchronization: recursive calls are not followed [sync-unproven]}}
  func.call @recursion() : () -> ()
  return
}
