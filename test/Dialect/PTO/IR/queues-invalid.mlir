// RUN: pto-opt %s --split-input-file --pto-merge-cores --verify-diagnostics

func.func @sizes_differ(%p: i1) {
  pto.section.cube {
    // expected-error @below {{with slot_size = 4096, but its other end has 2048}}
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  pto.section.vector {
    // expected-note @below {{the other end}}
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 2048} ()
  }
  return
}

// -----

func.func @depths_differ(%p: i1) {
  pto.section.cube {
    // expected-error @below {{with slot_num = 2, but its other end has 8}}
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096, slot_num = 2} ()
  }
  pto.section.vector {
    // expected-note @below {{the other end}}
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  return
}

// -----

func.func @masks_differ(%p: i1) {
  pto.section.cube {
    // expected-error @below {{with dir_mask = 3, but its other end has 1}}
    pto.aic_initialize_pipe {dir_mask = 3, slot_size = 4096} ()
  }
  pto.section.vector {
    // expected-note @below {{the other end}}
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  return
}

// -----

func.func @directions_differ(%p: i1) {
  pto.section.cube {
    // expected-error @below {{its other end is never opened on the vector cores}}
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  pto.section.vector {
    // expected-note @below {{another dir_mask}}
    pto.aiv_initialize_pipe {dir_mask = 2, slot_size = 4096} ()
  }
  return
}

// -----

func.func @opened_twice(%p: i1) {
  pto.section.cube {
    // expected-note @below {{first opened here}}
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    // expected-error @below {{opens queue 0 to the vector cores a second time}}
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  return
}

// -----

func.func @never_opened(%p: i1) {
  pto.section.cube {
    %acc = pto.alloc_tile : !pto.tile_buf<acc, 32x32xf32>
    // expected-error @below {{uses queue 0 to the vector cores, which is never opened}}
    pto.tpush_to_aiv(%acc : !pto.tile_buf<acc, 32x32xf32>) {split = 1}
  }
  pto.section.vector {
  }
  return
}

// -----

func.func @no_direction(%p: i1) {
  pto.section.cube {
    // expected-error @below {{needs a 'dir_mask' from 1 to 3, but has 0}}
    pto.aic_initialize_pipe {dir_mask = 0, slot_size = 4096} ()
  }
  pto.section.vector {
  }
  return
}

// -----

func.func @split_by_columns(%p: i1) {
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    %acc = pto.alloc_tile : !pto.tile_buf<acc, 32x32xf32>
    // expected-error @below {{needs a 'split' from 0 to 1, but has 2}}
    pto.tpush_to_aiv(%acc : !pto.tile_buf<acc, 32x32xf32>) {split = 2}
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  return
}

// -----

func.func @two_splits(%p: i1) {
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    %acc = pto.alloc_tile : !pto.tile_buf<acc, 32x32xf32>
    // expected-note @below {{the other use}}
    pto.tpush_to_aiv(%acc : !pto.tile_buf<acc, 32x32xf32>) {split = 1}
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    // expected-error @below {{has split = 0, but queue 0 to the vector cores is also used with split = 1}}
    %got = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x32xf32>
  }
  return
}

// -----

func.func @larger_than_a_slot(%p: i1) {
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 2048} ()
  }
  pto.section.vector {
    // expected-note @below {{opened here}}
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 2048} ()
    // expected-error @below {{moves 4096 bytes in its two halves, but the slots of queue 0 to the vector cores have 2048}}
    %got = pto.tpop_from_aic {split = 1} -> !pto.tile_buf<vec, 16x32xf32>
  }
  return
}

// -----

func.func @shapes_differ(%p: i1) {
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    %acc = pto.alloc_tile : !pto.tile_buf<acc, 32x32xf32>
    // expected-note @below {{this pushes 32x32xf32}}
    pto.tpush_to_aiv(%acc : !pto.tile_buf<acc, 32x32xf32>) {split = 1}
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    // expected-error @below {{takes 16x32xf32 in two halves}}
    %got = pto.tpop_from_aic {split = 1} -> !pto.tile_buf<vec, 8x32xf32>
  }
  return
}

// -----

func.func @wrong_space(%p: i1) {
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    // expected-error @below {{needs a tile in vec on the vector cores, but has one in mat}}
    %got = pto.tpop_from_aic {split = 1} -> !pto.tile_buf<mat, 16x32xf32>
  }
  return
}

// -----

func.func @wrong_core(%p: i1) {
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    // expected-error @below {{is for the vector cores, but runs on the cube core}}
    %got = pto.tpop_from_aic {split = 1} -> !pto.tile_buf<vec, 16x32xf32>
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  return
}

// -----

func.func @on_no_core(%p: i1) {
  %t = pto.alloc_tile : !pto.tile_buf<vec, 16x32xf32>
  // expected-error @below {{belongs to no core}}
  pto.tneg ins(%t : !pto.tile_buf<vec, 16x32xf32>) outs(%t : !pto.tile_buf<vec, 16x32xf32>)
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  return
}

// -----

func.func @misspelt(%p: i1) {
  pto.section.cube {
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
  }
  pto.section.vector {
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} ()
    // expected-error @below {{has no attribute 'idd'; did you mean 'id'?}}
    %got = pto.tpop_from_aic {idd = 1, split = 1} -> !pto.tile_buf<vec, 16x32xf32>
  }
  return
}

// -----

func.func @unknown_buffer(%p: i1) {
  pto.section.cube {
    // expected-error @below {{names the buffer "r" of @unknown_buffer, but}}
    %buffer = pto.import_reserved_buffer {name = "r", peer_func = @unknown_buffer} -> i32
    %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096} (%buffer : i32) -> !pto.pipe
  }
  pto.section.vector {
    %buffer = pto.reserve_buffer {name = "q"} -> i32
    %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096} (%buffer : i32) -> !pto.pipe
  }
  return
}

// -----

func.func @no_buffer(%p: i1) {
  pto.section.cube {
    %buffer = arith.constant 0 : i32
    // expected-error @below {{needs the result of pto.reserve_buffer}}
    %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096} (%buffer : i32) -> !pto.pipe
  }
  pto.section.vector {
  }
  return
}

// -----

func.func @against_the_direction(%p: i1) {
  pto.section.cube {
    %buffer = pto.import_reserved_buffer {name = "q", peer_func = @against_the_direction} -> i32
    // expected-note @below {{the handle is opened here}}
    %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096} (%buffer : i32) -> !pto.pipe
    // expected-error @below {{needs a queue to the cube core, which its handle is not}}
    pto.tfree(%queue : !pto.pipe) {split = 1}
  }
  pto.section.vector {
    %buffer = pto.reserve_buffer {name = "q"} -> i32
    %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096} (%buffer : i32) -> !pto.pipe
  }
  return
}

// -----

func.func @chosen_handle(%p: i1) {
  pto.section.cube {
    %buffer = pto.import_reserved_buffer {name = "q", peer_func = @chosen_handle} -> i32
    %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096} (%buffer : i32) -> !pto.pipe
  }
  pto.section.vector {
    %buffer = pto.reserve_buffer {name = "q"} -> i32
    %queue = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 4096} (%buffer : i32) -> !pto.pipe
    %either = arith.select %p, %queue, %queue : !pto.pipe
    // expected-error @below {{needs a handle that always comes from the same}}
    pto.tfree(%either : !pto.pipe) {split = 1}
  }
  return
}
