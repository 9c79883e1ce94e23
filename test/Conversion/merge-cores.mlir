// RUN: pto-opt %s --pto-merge-cores --cse --mlir-print-local-scope | FileCheck %s --implicit-check-not=tpush --implicit-check-not=tpop --implicit-check-not=func.func

!acc = !pto.tile_buf<acc, 32x32xf32>
!half = !pto.tile_buf<vec, 16x32xf32>
!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>
!row = !pto.tile_buf<vec, 1x32xf32>

func.func private @cube(%n: index) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  %acc = pto.alloc_tile : !acc
  scf.for %i = %c0 to %n step %c1 {
    pto.tpush_to_aiv(%acc : !acc) {split = 1}
  }
  return
}

func.func private @vector(%n: index) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  %column = pto.alloc_tile : !column
  %row = pto.alloc_tile : !row
  scf.for %i = %c0 to %n step %c1 {
    %got = pto.tpop_from_aic {split = 1} -> !half
    pto.trowmax ins(%got : !half) outs(%column : !column)
    pto.tcolmax ins(%got : !half) outs(%row : !row)
    pto.tfree_from_aic {split = 1}
  }
  return
}

// The loops become one. What treats rows apart runs once, and the rest for each half.

// CHECK-LABEL: func.func @in_step
// CHECK:         scf.for
// CHECK:           pto.tmov ins(%{{.*}} : !pto.tile_buf<acc, 32x32xf32>) outs(%[[SENT:.*]] : !pto.tile_buf<vec, 32x32xf32>)
// CHECK:           pto.tmov ins(%[[SENT]] : {{.*}}) outs(%[[GOT:.*]] : !pto.tile_buf<vec, 32x32xf32>)
// CHECK-NEXT:      pto.trowmax ins(%[[GOT]] : {{.*}} : !pto.tile_buf<vec, 32x1xf32
// CHECK:           %[[UPPER:.*]] = pto.subview %[[GOT]][%c0, %c0]
// CHECK-NEXT:      pto.tcolmax ins(%[[UPPER]]
// CHECK:           %[[LOWER:.*]] = pto.subview %[[GOT]][%c16, %c0]
// CHECK-NEXT:      pto.tcolmax ins(%[[LOWER]]
// CHECK-NOT:     scf.for
// CHECK:         return
func.func @in_step(%n: index) {
  call @cube(%n) : (index) -> ()
  call @vector(%n) : (index) -> ()
  return
}

// Nothing says that the counts are equal. The two kernels share their functions.

// CHECK-LABEL: func.func @taking_turns
// CHECK:         pto.alloc_multi_tile : !pto.multi_tile_buf<!pto.tile_buf<vec, 32x32xf32>, count=8>
// CHECK:         scf.while
// CHECK:           pto.trowmax
// CHECK:           scf.condition
// CHECK:         llvm.intr.trap
func.func @taking_turns(%n: index, %m: index) {
  call @cube(%n) : (index) -> ()
  call @vector(%m) : (index) -> ()
  return
}
