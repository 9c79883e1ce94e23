// RUN: pto-opt %s --inline --canonicalize --cse --loop-invariant-code-motion --sccp | FileCheck %s

!tile = !pto.tile_buf<vec, 16x64xf32>
!ragged = !pto.tile_buf<vec, 16x64xf32, valid=?x?>
!ub = !pto.ptr<f32, ub>
!vreg = !pto.vreg<64xf32>

// CHECK-LABEL: @allocations_stay_apart
// CHECK-NEXT: %[[A:.*]] = pto.alloc_tile
// CHECK-NEXT: %[[B:.*]] = pto.alloc_tile
// CHECK-COUNT-2: pto.tneg ins(%[[A]] : {{.*}}) outs(%[[B]] :
// CHECK-NEXT: return
func.func @allocations_stay_apart() {
  %unused = pto.alloc_tile : !tile
  %a = pto.alloc_tile : !tile
  %b = pto.alloc_tile : !tile
  pto.tneg ins(%a : !tile) outs(%b : !tile)
  %unused_event = pto.tneg ins(%a : !tile) outs(%b : !tile) -> !pto.event
  return
}

// CHECK-LABEL: @loads_merge_but_not_across_a_wait
// CHECK-NEXT: %[[X:.*]] = pto.vlds
// CHECK-NEXT: pto.wait_flag
// CHECK-NEXT: %[[Z:.*]] = pto.vlds
// CHECK-NEXT: return %[[X]], %[[X]], %[[Z]]
func.func @loads_merge_but_not_across_a_wait(%u: !ub, %i: index) -> (!vreg, !vreg, !vreg) {
  %x = pto.vlds %u[%i] : !ub -> !vreg
  %y = pto.vlds %u[%i] : !ub -> !vreg
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  %z = pto.vlds %u[%i] : !ub -> !vreg
  return %x, %y, %z : !vreg, !vreg, !vreg
}

// CHECK-LABEL: @an_unused_read_keeps_its_wait
// CHECK-NEXT: pto.tgetval {{.*}} wait(
// CHECK-NEXT: return
func.func @an_unused_read_keeps_its_wait(%t: !tile, %i: index, %e: !pto.event) {
  %x = pto.tgetval ins(%t, %i : !tile, index) outs : f32
  %y = pto.tgetval ins(%t, %i : !tile, index) outs : f32 wait(%e)
  return
}

// CHECK-LABEL: @subviews_see_set_validshape
// CHECK-NEXT: pto.subview
// CHECK-NEXT: pto.set_validshape
// CHECK-NEXT: pto.subview
func.func @subviews_see_set_validshape(%t: !ragged, %i: index) -> (!ragged, !ragged) {
  %before = pto.subview %t[%i, %i] sizes [16, 64] : !ragged
  pto.set_validshape %t, %i, %i : !ragged
  %after = pto.subview %t[%i, %i] sizes [16, 64] : !ragged
  return %before, %after : !ragged, !ragged
}

// With no trips, a subview at a run-time offset need not fit.
// CHECK-LABEL: @only_names_leave_a_loop
// CHECK: pto.subview %{{.*}}[%c8, %c0]
// CHECK-NEXT: scf.for
// CHECK-NEXT: pto.subview
// CHECK-NEXT: pto.alloc_tile
// CHECK-NEXT: pto.tadd
!half = !pto.tile_buf<vec, 8x64xf32>
func.func @only_names_leave_a_loop(%t: !tile, %n: index, %i: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  scf.for %trip = %i to %n step %i {
    %fixed = pto.subview %t[%c8, %c0] sizes [8, 64] : !tile
    %moving = pto.subview %t[%i, %c0] sizes [8, 64] : !tile
    %local = pto.alloc_tile : !half
    pto.tadd ins(%fixed, %moving : !half, !half) outs(%local : !half)
  }
  return
}

// CHECK-LABEL: @tiles_at_one_address
// CHECK: %[[A:.*]] = pto.alloc_tile addr
// CHECK-NEXT: pto.tneg ins(%[[A]] : {{.*}}) outs(%[[A]] :
// CHECK-COUNT-2: pto.alloc_tile addr
// CHECK-NEXT: pto.set_validshape
func.func @tiles_at_one_address(%addr: i64, %i: index) {
  %a = pto.alloc_tile addr = %addr : !tile
  %b = pto.alloc_tile addr = %addr : !tile
  pto.tneg ins(%a : !tile) outs(%b : !tile)
  %unused = pto.alloc_tile addr = %addr : !ragged
  %c = pto.alloc_tile addr = %addr : !ragged
  %d = pto.alloc_tile addr = %addr : !ragged
  pto.set_validshape %c, %i, %i : !ragged
  pto.tneg ins(%d : !ragged) outs(%c : !ragged)
  return
}

func.func private @helper(%t: !tile) {
  pto.vecscope {
    pto.tneg ins(%t : !tile) outs(%t : !tile)
  }
  return
}

// CHECK-LABEL: @calls_inline_into_sections
// CHECK-NEXT: pto.section.vector {
// CHECK-NEXT: pto.vecscope {
// CHECK-NEXT: pto.tneg
// CHECK-NOT: pto.section.cube
func.func @calls_inline_into_sections(%t: !tile) {
  pto.section.vector {
    func.call @helper(%t) : (!tile) -> ()
  }
  pto.section.cube {
    %unused = pto.get_block_idx
  }
  return
}
