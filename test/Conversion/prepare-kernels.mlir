// RUN: pto-opt %s --pto-prepare-kernels --split-input-file --verify-diagnostics | FileCheck %s

!tile = !pto.tile_buf<vec, 8x8xf32>

// CHECK-LABEL: module {
// CHECK-NEXT: func.func @nested
// CHECK-NEXT: %[[T:.*]] = pto.alloc_tile
// CHECK-NEXT: pto.tneg ins(%[[T]]
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }
module {
  module {
    func.func private @helper(%t: !tile) {
      pto.tneg ins(%t : !tile) outs(%t : !tile)
      return
    }
    func.func @nested() {
      pto.section.vector {
        %t = pto.alloc_tile : !tile
        func.call @helper(%t) : (!tile) -> ()
      }
      return
    }
  }
}

// -----

!tile = !pto.tile_buf<vec, 8x8xf32, valid=?x?>

// CHECK-LABEL: @a_changed_valid_shape_is_a_new_handle
// CHECK: %[[T:.*]] = pto.alloc_tile
// CHECK: %[[EITHER:.*]] = scf.if
// CHECK: %[[NEW:.*]] = pto.subview %[[T]]{{.*}} valid [%arg0, %arg0]
// CHECK-NEXT: scf.yield %[[NEW]]
// CHECK: scf.yield %[[T]]
// CHECK: pto.tneg ins(%[[EITHER]]
func.func @a_changed_valid_shape_is_a_new_handle(%n: index, %shrink: i1) {
  %t = pto.alloc_tile : !tile
  scf.if %shrink {
    pto.set_validshape %t, %n, %n : !tile
  }
  pto.tneg ins(%t : !tile) outs(%t : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 8x8xf32, valid=?x?>

func.func @a_change_through_a_second_name(%n: index, %which: i1) {
  %a = pto.alloc_tile : !tile
  %b = pto.alloc_tile : !tile
  %either = arith.select %which, %a, %b : !tile
  // expected-error @below {{cannot compile a change of valid shape to a tile that is still in use under another name}}
  pto.set_validshape %either, %n, %n : !tile
  pto.tneg ins(%a : !tile) outs(%a : !tile)
  return
}

// -----

func.func @recursive() {
  // expected-error @below {{cannot compile recursion: 'recursive' calls itself; write a loop}}
  call @recursive() : () -> ()
  return
}

// -----

func.func private @elsewhere()
func.func @calls_a_declaration() {
  // expected-error @below {{cannot compile a call of 'elsewhere', which has no body}}
  call @elsewhere() : () -> ()
  return
}

// -----

module {
  // expected-note @below {{the other 'twin' is here}}
  func.func @twin() { return }
  module {
    // expected-error @below {{a code object cannot hold two kernels with one name}}
    func.func @twin() { return }
  }
}
