// RUN: pto-opt %s --verify-diagnostics "--pto-verify-sync=tile-order=implicit strict" -o /dev/null
// RUN: pto-opt %s --pto-insert-sync=target=a2a3 "--pto-verify-sync=target=a2a3 strict" -o /dev/null

!acc = !pto.tile_buf<acc, 16x16xf32>
!mat = !pto.tile_buf<mat, 16x16xf32>
!half = !pto.tile_buf<vec, 8x16xf32>
!ptr = !pto.ptr<f32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<?x?xf32>

// The cube is one trip ahead in a loop with a run-time start and step.
func.func @persistent_ahead(%n: index) {
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %blocks64 = pto.get_block_num
  %blocks = arith.index_cast %blocks64 : i64 to index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    %any = arith.cmpi slt, %block, %n : index
    scf.if %any {
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
    scf.for %i = %block to %n step %blocks {
      %next = arith.addi %i, %blocks : index
      %more = arith.cmpi slt, %next, %n : index
      scf.if %more {
        pto.tpush_to_aiv(%acc : !acc) {split = 1}
      }
      %t = pto.tpop_from_aiv {split = 1} -> !mat
      pto.tfree_from_aiv {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    scf.for %i = %block to %n step %blocks {
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tfree_from_aic {split = 1}
      pto.tpush_to_aic(%half : !half) {split = 1}
    }
  }
  return
}

// The sum of a triangle has no closed form, but the outer loops align.
func.func @causal(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
      scf.for %j = %c0 to %i step %c1 {
        pto.tpush_to_aiv(%acc : !acc) {split = 1}
        %t = pto.tpop_from_aiv {split = 1} -> !mat
        pto.tfree_from_aiv {split = 1}
      }
      %t = pto.tpop_from_aiv {split = 1} -> !mat
      pto.tfree_from_aiv {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    scf.for %i = %c0 to %n step %c1 {
      %steps = arith.addi %i, %c1 : index
      scf.for %j = %c0 to %steps step %c1 {
        %t = pto.tpop_from_aic {split = 1} -> !half
        pto.tfree_from_aic {split = 1}
        pto.tpush_to_aic(%half : !half) {split = 1}
      }
    }
  }
  return
}

// One core nests its loops, and the other multiplies their counts.
func.func @nested_and_flat(%n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %some = arith.cmpi sge, %m, %c0 : index
  pto.assume %some
  %positive = arith.maxsi %n, %c0 : index
  %all = arith.muli %positive, %m : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      scf.for %j = %c0 to %m step %c1 {
        pto.tpush_to_aiv(%acc : !acc) {split = 1}
      }
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    scf.for %i = %c0 to %all step %c1 {
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}

// Both cores read the same table, which nothing writes.
func.func @block_sparse(%table: !pto.ptr<i32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      %live32 = pto.load_scalar %table[%i] : !pto.ptr<i32> -> i32
      %live = arith.index_cast %live32 : i32 to index
      %is_live = arith.cmpi ne, %live, %c0 : index
      scf.if %is_live {
        pto.tpush_to_aiv(%acc : !acc) {split = 1}
        %t = pto.tpop_from_aiv {split = 1} -> !mat
        pto.tfree_from_aiv {split = 1}
      }
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    scf.for %i = %c0 to %n step %c1 {
      %live32 = pto.load_scalar %table[%i] : !pto.ptr<i32> -> i32
      %live = arith.index_cast %live32 : i32 to index
      %is_live = arith.cmpi ne, %live, %c0 : index
      scf.if %is_live {
        %t = pto.tpop_from_aic {split = 1} -> !half
        pto.tfree_from_aic {split = 1}
        pto.tpush_to_aic(%half : !half) {split = 1}
      }
    }
  }
  return
}

// A table gives the rows of a block, and the vector cores take alternate groups of them.
func.func @ragged(%table: !pto.ptr<i32>, %y: !ptr, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %view = pto.make_tensor_view %y, shape = [%rows, %c16], strides = [%c16, %c1] : !view
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    %first32 = pto.load_scalar %table[%block] : !pto.ptr<i32> -> i32
    %first = arith.index_cast %first32 : i32 to index
    %next = arith.addi %block, %c1 : index
    %end32 = pto.load_scalar %table[%next] : !pto.ptr<i32> -> i32
    %end = arith.index_cast %end32 : i32 to index
    scf.for %i = %first to %end step %c16 {
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %top = arith.muli %sub, %c8 : index
    %first32 = pto.load_scalar %table[%block] : !pto.ptr<i32> -> i32
    %first = arith.index_cast %first32 : i32 to index
    %next = arith.addi %block, %c1 : index
    %end32 = pto.load_scalar %table[%next] : !pto.ptr<i32> -> i32
    %end = arith.index_cast %end32 : i32 to index
    scf.for %i = %first to %end step %c16 {
      %row = arith.addi %i, %top : index
      %w = pto.partition_view %view, offsets = [%row, %c0], sizes = [%c8, %c16] : !view -> !window
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tstore ins(%t : !half) outs(%w : !window)
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}

// Each head has a view of its own, whose extent keeps the last rows out of the next head.
func.func @heads(%y: !ptr, %n: index, %rows: index, %width: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %blocks64 = pto.get_block_num
  %blocks = arith.index_cast %blocks64 : i64 to index
  %is_wide = arith.cmpi sge, %width, %c16 : index
  pto.assume %is_wide
  %per_head = arith.ceildivsi %rows, %c16 : index
  %length = arith.muli %rows, %width : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %block to %n step %blocks {
      scf.for %j = %c0 to %per_head step %c1 {
        pto.tpush_to_aiv(%acc : !acc) {split = 1}
      }
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %top = arith.muli %sub, %c8 : index
    scf.for %i = %block to %n step %blocks {
      %start = arith.muli %i, %length : index
      %head = pto.addptr %y, %start : !ptr -> !ptr
      %view = pto.make_tensor_view %head, shape = [%rows, %width], strides = [%width, %c1] : !view
      scf.for %j = %c0 to %per_head step %c1 {
        %first = arith.muli %j, %c16 : index
        %row = arith.addi %first, %top : index
        %w = pto.partition_view %view, offsets = [%row, %c0], sizes = [%c8, %c16] : !view -> !window
        %t = pto.tpop_from_aic {split = 1} -> !half
        pto.tstore ins(%t : !half) outs(%w : !window)
        pto.tfree_from_aic {split = 1}
      }
    }
  }
  return
}

// One counter gives the head and the rows within it.
func.func @heads_by_division(%y: !ptr, %n: index, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %block64 = pto.get_block_idx
  %block = arith.index_cast %block64 : i64 to index
  %blocks64 = pto.get_block_num
  %blocks = arith.index_cast %blocks64 : i64 to index
  %has_rows = arith.cmpi sgt, %rows, %c0 : index
  pto.assume %has_rows
  %per_head = arith.ceildivsi %rows, %c16 : index
  %length = arith.muli %rows, %c16 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %block to %n step %blocks {
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %top = arith.muli %sub, %c8 : index
    scf.for %i = %block to %n step %blocks {
      %index = arith.divsi %i, %per_head : index
      %part = arith.remsi %i, %per_head : index
      %start = arith.muli %index, %length : index
      %head = pto.addptr %y, %start : !ptr -> !ptr
      %view = pto.make_tensor_view %head, shape = [%rows, %c16], strides = [%c16, %c1] : !view
      %first = arith.muli %part, %c16 : index
      %row = arith.addi %first, %top : index
      %w = pto.partition_view %view, offsets = [%row, %c0], sizes = [%c8, %c16] : !view -> !window
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tstore ins(%t : !half) outs(%w : !window)
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}

// A slot is popped one trip before it is used.
func.func @carried_slot(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    pto.tpush_to_aiv(%acc : !acc) {split = 1}
    scf.for %i = %c0 to %n step %c1 {
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    %first = pto.tpop_from_aic {split = 1} -> !half
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %first) -> !half {
      %next = pto.tpop_from_aic {split = 1} -> !half
      pto.tneg ins(%t : !half) outs(%half : !half)
      pto.tfree_from_aic {split = 1}
      scf.yield %next : !half
    }
    pto.tneg ins(%last : !half) outs(%half : !half)
    pto.tfree_from_aic {split = 1}
  }
  return
}

// Data goes through two slots in GM, and the queues say when each is full and empty.
func.func @ring_in_gm(%y: !ptr, %n: index, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %view = pto.make_tensor_view %y, shape = [%rows, %c16], strides = [%c16, %c1] : !view
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      %slot = arith.remui %i, %c2 : index
      %first = arith.muli %slot, %c16 : index
      %w = pto.partition_view %view, offsets = [%first, %c0], sizes = [%c16, %c16] : !view -> !window
      pto.tstore ins(%acc : !acc) outs(%w : !window)
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
      %t = pto.tpop_from_aiv {split = 1} -> !mat
      %left = pto.alloc_tile : !pto.tile_buf<left, 16x16xf32>
      %right = pto.alloc_tile : !pto.tile_buf<right, 16x16xf32>
      pto.tmov ins(%t : !mat) outs(%left : !pto.tile_buf<left, 16x16xf32>)
      pto.tfree_from_aiv {split = 1}
      pto.tmatmul ins(%left, %right : !pto.tile_buf<left, 16x16xf32>, !pto.tile_buf<right, 16x16xf32>)
          outs(%acc : !acc)
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %top = arith.muli %sub, %c8 : index
    scf.for %i = %c0 to %n step %c1 {
      %slot = arith.remui %i, %c2 : index
      %first = arith.muli %slot, %c16 : index
      %row = arith.addi %first, %top : index
      %w = pto.partition_view %view, offsets = [%row, %c0], sizes = [%c8, %c16] : !view -> !window
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tfree_from_aic {split = 1}
      pto.tload ins(%w : !window) outs(%half : !half)
      pto.tpush_to_aic(%half : !half) {split = 1}
    }
  }
  return
}

// Each vector core reads what the other stored. A round trip through the cube lies between.
func.func @through_the_cube(%y: !ptr, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %view = pto.make_tensor_view %y, shape = [%rows, %c16], strides = [%c16, %c1] : !view
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    %t = pto.tpop_from_aiv {split = 1} -> !mat
    pto.barrier <PIPE_ALL>
    pto.tfree_from_aiv {split = 1}
    pto.tpush_to_aiv(%acc : !acc) {split = 1}
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %top = arith.muli %sub, %c8 : index
    %other = arith.subi %c8, %top : index
    %own = pto.partition_view %view, offsets = [%top, %c0], sizes = [%c8, %c16] : !view -> !window
    %theirs = pto.partition_view %view, offsets = [%other, %c0], sizes = [%c8, %c16] : !view -> !window
    pto.tstore ins(%half : !half) outs(%own : !window)
    pto.tpush_to_aic(%half : !half) {split = 1}
    %t = pto.tpop_from_aic {split = 1} -> !half
    pto.tfree_from_aic {split = 1}
    pto.tload ins(%theirs : !window) outs(%half : !half)
  }
  return
}

// The same round trip orders a store before a load on one core.
func.func @own_round_trip(%y: !ptr, %n: index, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %view = pto.make_tensor_view %y, shape = [%rows, %c16], strides = [%c16, %c1] : !view
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      %t = pto.tpop_from_aiv {split = 1} -> !mat
      pto.barrier <PIPE_ALL>
      pto.tfree_from_aiv {split = 1}
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %top = arith.muli %sub, %c8 : index
    scf.for %i = %c0 to %n step %c1 {
      %first = arith.muli %i, %c16 : index
      %row = arith.addi %first, %top : index
      %own = pto.partition_view %view, offsets = [%row, %c0], sizes = [%c8, %c16] : !view -> !window
      pto.tstore ins(%half : !half) outs(%own : !window)
      pto.tpush_to_aic(%half : !half) {split = 1}
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tfree_from_aic {split = 1}
      %back = pto.alloc_tile : !half
      pto.tload ins(%own : !window) outs(%back : !half)
    }
  }
  return
}

// Each core runs the loop by itself, so they need not be on the same trip.
func.func @shared_loop(%n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
  }
  scf.for %i = %c0 to %n step %c1 {
    pto.section.vector {
      scf.for %j = %c0 to %m step %c1 {
        %t = func.call @take() : () -> !half
        pto.tneg ins(%t : !half) outs(%t : !half)
        pto.tfree_from_aic {split = 1}
      }
    }
    pto.section.cube {
      %acc = pto.alloc_tile : !acc
      scf.for %j = %c0 to %m step %c1 {
        pto.tpush_to_aiv(%acc : !acc) {split = 1}
      }
    }
  }
  return
}

func.func private @take() -> !half {
  %t = pto.tpop_from_aic {split = 1} -> !half
  return %t : !half
}
