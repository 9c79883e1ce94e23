// RUN: pto-opt %s --split-input-file --verify-diagnostics --pto-verify-sync=strict

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// "Not the first trip" and "not the last trip", with a run-time start and step.
func.func @persistent_guards(%w: !window, %a: !tile, %n: index) {
  %block64 = pto.get_block_idx
  %blocks64 = pto.get_block_num
  %block = arith.index_cast %block64 : i64 to index
  %blocks = arith.index_cast %blocks64 : i64 to index
  scf.for %t = %block to %n step %blocks {
    %later = arith.cmpi sge, %t, %blocks : index
    scf.if %later {
      pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    }
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    pto.texp ins(%a : !tile) outs(%a : !tile)
    %next = arith.addi %t, %blocks : index
    %more = arith.cmpi slt, %next, %n : index
    scf.if %more {
      pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    }
  }
  return
}

// -----

// The last trip's slot is found again from the trip count.
func.func @drain_by_parity(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %some = arith.cmpi sge, %n, %c0 : index
  pto.assume %some
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  scf.for %i = %c0 to %n step %c1 {
    %slot = arith.remsi %i, %c2 : index
    %other = arith.subi %c1, %slot : index
    pto.wait_flag["PIPE_V", "PIPE_MTE2", %slot]
    pto.set_flag["PIPE_V", "PIPE_MTE2", %other]
  }
  %last = arith.remsi %n, %c2 : index
  pto.wait_flag["PIPE_V", "PIPE_MTE2", %last]
  return
}

// -----

// One count runs through two loops, and the prefetch crosses from one to the next.
func.func @flattened_prefetch(%m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m_positive = arith.cmpi sgt, %m, %c0 : index
  %n_positive = arith.cmpi sgt, %n, %c0 : index
  pto.assume %m_positive
  pto.assume %n_positive
  %total = arith.muli %m, %n : index
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  scf.for %i = %c0 to %m step %c1 {
    %base = arith.muli %i, %n : index
    scf.for %j = %c0 to %n step %c1 {
      %count = arith.addi %base, %j : index
      %next = arith.addi %count, %c1 : index
      %more = arith.cmpi slt, %next, %total : index
      scf.if %more {
        %other = arith.remui %next, %c2 : index
        pto.set_flag["PIPE_MTE2", "PIPE_V", %other]
      }
      %slot = arith.remui %count, %c2 : index
      pto.wait_flag["PIPE_MTE2", "PIPE_V", %slot]
    }
  }
  return
}

// -----

// A prefetch under "more of this tile, or else another tile", with a toggle.
func.func @prefetch_across_tiles(%tiles: index, %k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %any = arith.cmpi sgt, %tiles, %c0 : index
  %k_positive = arith.cmpi sgt, %k, %c0 : index
  pto.assume %k_positive
  scf.if %any {
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  }
  %end = scf.for %t = %c0 to %tiles step %c1 iter_args(%first = %c0) -> index {
    %last = scf.for %kk = %c0 to %k step %c64 iter_args(%slot = %first) -> index {
      %other = arith.xori %slot, %c1 : index
      %next_k = arith.addi %kk, %c64 : index
      %next_t = arith.addi %t, %c1 : index
      %more_k = arith.cmpi slt, %next_k, %k : index
      %more_t = arith.cmpi slt, %next_t, %tiles : index
      %more = arith.ori %more_k, %more_t : i1
      scf.if %more {
        pto.set_flag["PIPE_MTE2", "PIPE_V", %other]
      }
      pto.wait_flag["PIPE_MTE2", "PIPE_V", %slot]
      scf.yield %other : index
    }
    scf.yield %last : index
  }
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!ring = !pto.multi_tile_buf<!tile, count=2>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// Each trip updates a tile of its own, found by division, at a run-time pitch.
func.func @tiles_in_place(%x: !pto.ptr<f32>, %a: !tile, %m: index, %n: index, %tiles: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%m, %n], strides = [%n, %c1] : !view
  %across = arith.ceildivsi %n, %c64 : index
  %ring = pto.alloc_multi_tile : !ring
  scf.for %t = %c0 to %tiles step %c1 {
    %tile_row = arith.divsi %t, %across : index
    %tile_col = arith.remsi %t, %across : index
    %row = arith.muli %tile_row, %c16 : index
    %col = arith.muli %tile_col, %c64 : index
    %w = pto.partition_view %view, offsets = [%row, %col], sizes = [%c16, %c64] : !view -> !window
    %b = pto.multi_tile_get %ring[%c0] : !ring -> !tile
    pto.tload ins(%w : !window) outs(%b : !tile)
    pto.set_flag["PIPE_MTE2", "PIPE_MTE3", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_MTE3", "EVENT_ID0"]
    pto.tstore ins(%a : !tile) outs(%w : !window)
  }
  return
}

// -----

// Each trip copies a row of run-time length in, and other bytes out over it.
func.func @rows_in_place(%x: !pto.ptr<f32>, %in: !pto.ptr<f32, ub>, %out: !pto.ptr<f32, ub>,
                         %rows: index, %length: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %bytes = arith.muli %length, %c4 : index
  %end = scf.for %r = %c0 to %rows step %c1 iter_args(%row = %x) -> !pto.ptr<f32> {
    pto.copy_gm_to_ubuf %row, %in, %bytes : !pto.ptr<f32>, !pto.ptr<f32, ub>, index
    pto.set_flag["PIPE_MTE2", "PIPE_MTE3", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_MTE3", "EVENT_ID0"]
    pto.copy_ubuf_to_gm %out, %row, %bytes : !pto.ptr<f32, ub>, !pto.ptr<f32>, index
    %next = pto.addptr %row, %length : !pto.ptr<f32> -> !pto.ptr<f32>
    scf.yield %next : !pto.ptr<f32>
  }
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

// The hulls of two column halves overlap, but their bytes do not.
func.func @column_halves(%x: f32, %w: !pto.partition_tensor_view<16x32xf32>, %a: !tile, %at: index) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %half = arith.andi %at, %c32 : index
  %other = arith.subi %c32, %half : index
  %left = pto.subview %a[%c0, %half] sizes [16, 32] : !tile -> !pto.tile_buf<vec, 16x32xf32>
  %right = pto.subview %a[%c0, %other] sizes [16, 32] : !tile -> !pto.tile_buf<vec, 16x32xf32>
  pto.tload ins(%w : !pto.partition_tensor_view<16x32xf32>) outs(%left : !pto.tile_buf<vec, 16x32xf32>)
  pto.texpands ins(%x : f32) outs(%right : !pto.tile_buf<vec, 16x32xf32>)
  return
}

// -----

// A switch picks the id, and a flag in a loop argument marks the first trip.
func.func @switch_and_first_flag(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %true = arith.constant true
  %false = arith.constant false
  %none = scf.for %i = %c0 to %n step %c1 iter_args(%first = %true) -> i1 {
    scf.if %first {
    } else {
      pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    }
    pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    %slot = arith.remsi %i, %c3 : index
    scf.index_switch %slot
    case 0 {
      pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
      scf.yield
    }
    case 1 {
      pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID1"]
      scf.yield
    }
    default {
      pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID2"]
    }
    pto.wait_flag["PIPE_MTE2", "PIPE_V", %slot]
    scf.yield %false : i1
  }
  scf.if %none {
  } else {
    pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  }
  return
}
