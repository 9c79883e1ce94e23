// RUN: pto-opt %s --pto-insert-sync --pto-remove-redundant-sync --pto-verify-sync=strict | FileCheck %s

!acc = !pto.tile_buf<acc, 16x16xf32>
!mat = !pto.tile_buf<mat, 16x16xf32>
!half = !pto.tile_buf<vec, 8x16xf32>
!ptr = !pto.ptr<f32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<?x?xf32>

// Each pop gives a new tile, and a free waits for its readers by itself.
// CHECK-LABEL: @around_a_slot
// CHECK-NOT: _flag
// CHECK: pto.tpop_from_aic
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_V"
// CHECK-NEXT: pto.wait_flag["PIPE_MTE2", "PIPE_V"
// CHECK-NEXT: pto.tneg
// CHECK-NOT: _flag
func.func @around_a_slot(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    scf.for %i = %c0 to %n step %c1 {
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tneg ins(%t : !half) outs(%half : !half)
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}

// No tile joins the load to the push, or the pop to the store, but the cores conflict in GM.
// CHECK-LABEL: @handed_over_by_a_push
// CHECK: pto.tload
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_FIX"
// CHECK-NEXT: pto.wait_flag["PIPE_MTE2", "PIPE_FIX"
// CHECK-NEXT: pto.tpush_to_aiv
// CHECK: pto.tpop_from_aic
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_MTE3"
// CHECK: pto.wait_flag["PIPE_MTE2", "PIPE_MTE3"
// CHECK-NEXT: pto.tstore
func.func @handed_over_by_a_push(%y: !ptr, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %view = pto.make_tensor_view %y, shape = [%rows, %c16], strides = [%c16, %c1] : !view
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    %mat = pto.alloc_tile : !mat
    %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c16] : !view -> !window
    pto.tload ins(%w : !window) outs(%mat : !mat)
    pto.tpush_to_aiv(%acc : !acc) {split = 1}
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %top = arith.muli %sub, %c8 : index
    %w = pto.partition_view %view, offsets = [%top, %c0], sizes = [%c8, %c16] : !view -> !window
    %t = pto.tpop_from_aic {split = 1} -> !half
    pto.tfree_from_aic {split = 1}
    pto.tstore ins(%half : !half) outs(%w : !window)
  }
  return
}

// The ring in GM is just large enough if each free follows the load of its trip.
// CHECK-LABEL: @handed_back_by_a_free
// CHECK-NOT: _flag
// CHECK: pto.tload
// CHECK-NEXT: pto.set_flag["PIPE_MTE2", "PIPE_S"
// CHECK-NEXT: pto.wait_flag["PIPE_MTE2", "PIPE_S"
// CHECK-NEXT: pto.tfree_from_aic
func.func @handed_back_by_a_free(%y: !ptr, %n: index, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %c16 = arith.constant 16 : index
  %view = pto.make_tensor_view %y, shape = [%rows, %c16], strides = [%c16, %c1] : !view
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      %slot = arith.remui %i, %c9 : index
      %first = arith.muli %slot, %c16 : index
      %w = pto.partition_view %view, offsets = [%first, %c0], sizes = [%c16, %c16] : !view -> !window
      pto.tstore ins(%acc : !acc) outs(%w : !window)
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %top = arith.muli %sub, %c8 : index
    scf.for %i = %c0 to %n step %c1 {
      %slot = arith.remui %i, %c9 : index
      %first = arith.muli %slot, %c16 : index
      %row = arith.addi %first, %top : index
      %w = pto.partition_view %view, offsets = [%row, %c0], sizes = [%c8, %c16] : !view -> !window
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tload ins(%w : !window) outs(%half : !half)
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}
