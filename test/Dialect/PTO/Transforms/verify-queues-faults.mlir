// RUN: pto-opt %s --verify-diagnostics=only-expected --pto-verify-sync=tile-order=implicit -o /dev/null

!acc = !pto.tile_buf<acc, 16x16xf32>
!mat = !pto.tile_buf<mat, 16x16xf32>
!half = !pto.tile_buf<vec, 8x16xf32>
!ptr = !pto.ptr<f32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<?x?xf32>

// One fault gives a leftover for few tiles, and a deadlock for many.
func.func @leftovers_fill_the_queue(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      // expected-error @below {{still in queue 0 to the vector cores when the kernel ends, when arg0 < 9 [sync-unpaired]}}
      // expected-error @below {{waits forever for a free slot in queue 0 to the vector cores, when arg0 > 8 [sync-deadlock]}}
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
  }
  return
}

// The cube runs two ahead, also when there are fewer than two steps.
// expected-note @below {{for example with arg0 = 1}}
func.func @unguarded_prologue(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    pto.tpush_to_aiv(%acc : !acc) {split = 1}
    // expected-error @below {{when the kernel ends, when arg0 < 2 [sync-unpaired]}}
    pto.tpush_to_aiv(%acc : !acc) {split = 1}
    scf.for %i = %c2 to %n step %c1 {
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    scf.for %i = %c0 to %n step %c1 {
      // expected-note @below {{has pushed 2 tiles, and vector core 0 has popped 1}}
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}

// The cube needs the halves of both vector cores.
func.func @one_vector_core_skips(%p: i1) {
  %c0 = arith.constant 0 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    // expected-error @below {{waits forever for a tile in queue 0 to the cube core, when arg0 is false [sync-deadlock]}}
    // expected-note @below {{vector core 1 has ended}}
    %t = pto.tpop_from_aiv {split = 1} -> !mat
    pto.tfree_from_aiv {split = 1}
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %half = pto.alloc_tile : !half
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %first = arith.cmpi eq, %sub, %c0 : index
    %sends = arith.ori %first, %p : i1
    scf.if %sends {
      pto.tpush_to_aic(%half : !half) {split = 1}
    }
  }
  return
}

// No small launch shows this one.
// expected-note @below {{for example with arg0 = 1001}}
func.func @only_after_many_trips(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1000 = arith.constant 1000 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      %early = arith.cmpi ne, %i, %c1000 : index
      scf.if %early {
        pto.tpush_to_aiv(%acc : !acc) {split = 1}
      }
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    scf.for %i = %c0 to %n step %c1 {
      // expected-error @below {{when arg0 > 1000 [sync-deadlock]}}
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}

// Loops that do not align are replayed.
func.func @triangle_off_by_one(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      scf.for %j = %c0 to %i step %c1 {
        pto.tpush_to_aiv(%acc : !acc) {split = 1}
      }
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    scf.for %i = %c0 to %n step %c1 {
      %steps = arith.addi %i, %c1 : index
      scf.for %j = %c0 to %steps step %c1 {
        // expected-error @below {{waits forever for a tile}}
        %t = pto.tpop_from_aic {split = 1} -> !half
        pto.tfree_from_aic {split = 1}
      }
    }
  }
  return
}

// Loads are equal only if their addresses are.
func.func @other_entry_of_the_table(%table: !pto.ptr<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    %n32 = pto.load_scalar %table[%c0] : !pto.ptr<i32> -> i32
    %n = arith.index_cast %n32 : i32 to index
    %few = arith.minsi %n, %c1 : index
    scf.for %i = %c0 to %few step %c1 {
      // expected-error @below {{[sync-unpaired]}}
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %n32 = pto.load_scalar %table[%c1] : !pto.ptr<i32> -> i32
    %n = arith.index_cast %n32 : i32 to index
    %few = arith.minsi %n, %c1 : index
    scf.for %i = %c0 to %few step %c1 {
      // expected-error @below {{[sync-deadlock]}}
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}

// The free gives back the older slot, which is the one that is used.
func.func @carried_slot_is_freed(%n: index) {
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
      pto.tfree_from_aic {split = 1}
      // expected-error @below {{uses a slot of queue 0 to the vector cores that has been freed [sync-race]}}
      pto.tneg ins(%t : !half) outs(%half : !half)
      scf.yield %next : !half
    }
    pto.tfree_from_aic {split = 1}
  }
  return
}

// Each pop fits some push, but not the one that it meets.
func.func @shapes_out_of_order() {
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    %small = pto.alloc_tile : !pto.tile_buf<acc, 16x8xf32>
    // expected-note @below {{that tile is pushed here}}
    pto.tpush_to_aiv(%acc : !acc) {split = 1}
    pto.tpush_to_aiv(%small : !pto.tile_buf<acc, 16x8xf32>) {split = 1}
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    // expected-error @below {{meets a tile of another shape or type}}
    %a = pto.tpop_from_aic {split = 1} -> !pto.tile_buf<vec, 8x8xf32>
    pto.tfree_from_aic {split = 1}
    %t = pto.tpop_from_aic {split = 1} -> !half
    pto.tfree_from_aic {split = 1}
  }
  return
}

// The cube may be eight tiles ahead, but the ring in GM has two.
func.func @ring_in_gm_too_small(%y: !ptr, %n: index, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %view = pto.make_tensor_view %y, shape = [%rows, %c16], strides = [%c16, %c1] : !view
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      %slot = arith.remui %i, %c2 : index
      %first = arith.muli %slot, %c16 : index
      %w = pto.partition_view %view, offsets = [%first, %c0], sizes = [%c16, %c16] : !view -> !window
      // expected-note @below {{this is the other core's write}}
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
      %slot = arith.remui %i, %c2 : index
      %first = arith.muli %slot, %c16 : index
      %row = arith.addi %first, %top : index
      %w = pto.partition_view %view, offsets = [%row, %c0], sizes = [%c8, %c16] : !view -> !window
      %t = pto.tpop_from_aic {split = 1} -> !half
      // expected-error @below {{no queue orders 'pto.tload' on vector core 0 and 'pto.tstore' on the cube core}}
      pto.tload ins(%w : !window) outs(%half : !half)
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}

// The push does not follow the pop, which is on another pipe.
func.func @cube_does_not_relay(%y: !ptr, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %view = pto.make_tensor_view %y, shape = [%rows, %c16], strides = [%c16, %c1] : !view
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 3, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    %t = pto.tpop_from_aiv {split = 1} -> !mat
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
    %back = pto.alloc_tile : !half
    // expected-error @below {{no queue orders 'pto.tload' on vector core 0 and 'pto.tstore' on vector core 1}}
    pto.tload ins(%theirs : !window) outs(%back : !half)
  }
  return
}

// The tile that comes back was sent before the store.
func.func @round_trip_too_early(%y: !ptr, %n: index, %rows: index) {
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
      %own = pto.partition_view %view, offsets = [%top, %c0], sizes = [%c8, %c16] : !view -> !window
      pto.tpush_to_aic(%half : !half) {split = 1}
      pto.tstore ins(%half : !half) outs(%own : !window)
      %t = pto.tpop_from_aic {split = 1} -> !half
      pto.tfree_from_aic {split = 1}
      %back = pto.alloc_tile : !half
      // expected-error @below {{'pto.tload' on PIPE_MTE2 may read data before 'pto.tstore' on PIPE_MTE3 has written it}}
      pto.tload ins(%own : !window) outs(%back : !half)
      pto.barrier <PIPE_ALL>
    }
  }
  return
}

// The heads are half as far apart as their views are long.
func.func @heads_overlap(%y: !ptr, %n: index, %rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %length = arith.muli %rows, %c8 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      pto.tpush_to_aiv(%acc : !acc) {split = 1}
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %sub64 = pto.get_subblock_idx
    %sub = arith.index_cast %sub64 : i64 to index
    %top = arith.muli %sub, %c8 : index
    scf.for %i = %c0 to %n step %c1 {
      %start = arith.muli %i, %length : index
      %head = pto.addptr %y, %start : !ptr -> !ptr
      %view = pto.make_tensor_view %head, shape = [%rows, %c16], strides = [%c16, %c1] : !view
      %w = pto.partition_view %view, offsets = [%top, %c0], sizes = [%c8, %c16] : !view -> !window
      %t = pto.tpop_from_aic {split = 1} -> !half
      // expected-error @below {{no queue orders}}
      pto.tstore ins(%t : !half) outs(%w : !window)
      pto.tfree_from_aic {split = 1}
    }
  }
  return
}

// This is right, but data decides each trip and the loops do not align.
func.func @ahead_through_a_table(%table: !pto.ptr<i32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    %acc = pto.alloc_tile : !acc
    %end = arith.addi %n, %c1 : index
    scf.for %i = %c0 to %end step %c1 {
      %step = arith.subi %i, %c1 : index
      %has_started = arith.cmpi sge, %step, %c0 : index
      scf.if %has_started {
        %live32 = pto.load_scalar %table[%step] : !pto.ptr<i32> -> i32
        %live = arith.index_cast %live32 : i32 to index
        %is_live = arith.cmpi ne, %live, %c0 : index
        scf.if %is_live {
          // expected-warning @below {{cannot prove or disprove that each tile in queue 0 to the vector cores is popped [sync-unproven]}}
          pto.tpush_to_aiv(%acc : !acc) {split = 1}
        }
      }
    }
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024} ()
    scf.for %i = %c0 to %n step %c1 {
      %live32 = pto.load_scalar %table[%i] : !pto.ptr<i32> -> i32
      %live = arith.index_cast %live32 : i32 to index
      %is_live = arith.cmpi ne, %live, %c0 : index
      scf.if %is_live {
        %t = pto.tpop_from_aic {split = 1} -> !half
        pto.tfree_from_aic {split = 1}
      }
    }
  }
  return
}
