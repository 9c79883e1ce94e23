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

// CHECK-LABEL: @only_names_leave_a_loop
// CHECK: pto.subview
// CHECK-NEXT: scf.for
// CHECK-NEXT: pto.alloc_tile
// CHECK-NEXT: pto.tmov
func.func @only_names_leave_a_loop(%t: !tile, %n: index, %i: index) {
  scf.for %trip = %i to %n step %i {
    %s = pto.subview %t[%i, %i] sizes [16, 64] : !tile
    %local = pto.alloc_tile : !tile
    pto.tmov ins(%s : !tile) outs(%local : !tile)
  }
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
