// RUN: not pto-opt %s --split-input-file --pto-verify-sync -o /dev/null 2>&1 \
// RUN:   | grep -v // | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

// Zero over anything rounds up to zero.
// CHECK: error: {{.*}} [sync-race]
!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @race_after_ceildivui_of_zero(%x: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !view
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
  %zero = arith.constant 0 : i32
  %chunk = arith.constant 0x80000000 : i32
  %chunks = arith.ceildivui %zero, %chunk : i32
  %sync = arith.cmpi ne, %chunks, %zero : i32
  %a = pto.alloc_tile : !tile
  pto.tload ins(%w : !window) outs(%a : !tile)
  scf.if %sync {
    pto.barrier <PIPE_ALL>
  }
  pto.texp ins(%a : !tile) outs(%a : !tile)
  return
}

// -----

// 127 + 1 wraps in i8.
// CHECK: error: {{.*}} [sync-race]
// CHECK: for example with arg1 = 127
!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @race_after_narrow_add_wraps(%x: !pto.ptr<f32>, %n: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !view
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
  %one = arith.constant 1 : i8
  %next = arith.addi %n, %one : i8
  %sync = arith.cmpi sgt, %next, %n : i8
  %a = pto.alloc_tile : !tile
  pto.tload ins(%w : !window) outs(%a : !tile)
  scf.if %sync {
    pto.barrier <PIPE_ALL>
  }
  pto.texp ins(%a : !tile) outs(%a : !tile)
  return
}

// -----

// The low byte of 256 is zero.
// CHECK: error: {{.*}} [sync-race]
!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @race_after_trunci(%x: !pto.ptr<f32>, %n: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !view
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
  %zero = arith.constant 0 : i32
  %zero8 = arith.constant 0 : i8
  %low = arith.trunci %n : i32 to i8
  %some = arith.cmpi ne, %n, %zero : i32
  %sync = arith.cmpi ne, %low, %zero8 : i8
  %a = pto.alloc_tile : !tile
  scf.if %some {
    pto.tload ins(%w : !window) outs(%a : !tile)
    scf.if %sync {
      pto.barrier <PIPE_ALL>
    }
    pto.texp ins(%a : !tile) outs(%a : !tile)
  }
  return
}

// -----

// An unsigned loop runs across 2^31.
// CHECK: error: {{.*}} [sync-race]
!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @race_in_unsigned_loop(%x: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !view
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
  %from = arith.constant 0x7ffffffe : i32
  %to = arith.constant 0x80000002 : i32
  %one = arith.constant 1 : i32
  %a = pto.alloc_tile : !tile
  scf.for unsigned %i = %from to %to step %one : i32 {
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.texp ins(%a : !tile) outs(%a : !tile)
    pto.barrier <PIPE_ALL>
  }
  return
}

// -----

// From the third trip on, the two slots are one.
// CHECK: error: {{.*}} [sync-race]
// CHECK: on the third trip
!tile = !pto.tile_buf<vec, 16x64xf32>
!ring = !pto.multi_tile_buf<!tile, count=2>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @race_through_carried_slot(%x: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !view
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
  %ring = pto.alloc_multi_tile : !ring
  %out = pto.alloc_tile : !tile
  scf.for %i = %c0 to %n step %c1 iter_args(%slot = %c0, %other = %c1) -> (index, index) {
    %a = pto.multi_tile_get %ring[%slot] : !ring -> !tile
    %b = pto.multi_tile_get %ring[%other] : !ring -> !tile
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.texp ins(%b : !tile) outs(%out : !tile)
    pto.barrier <PIPE_ALL>
    %flipped = arith.subi %c1, %slot : index
    %first = arith.cmpi eq, %i, %c0 : index
    %next_other = arith.select %first, %c0, %flipped : index
    scf.yield %flipped, %next_other : index, index
  }
  return
}

// -----

// Row 1 of the matrix is element %cols of the flat view.
// CHECK: error: {{.*}} [sync-race]
!tile = !pto.tile_buf<vec, 1x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<1x64xf32>

func.func @race_between_matrix_and_flat_view(%x: !pto.ptr<f32>, %cols: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %length = arith.muli %cols, %c16 : index
  %matrix = pto.make_tensor_view %x, shape = [%c16, %cols], strides = [%cols, %c1] : !view
  %flat = pto.make_tensor_view %x, shape = [%c1, %length], strides = [%cols, %c1] : !view
  %row = pto.partition_view %matrix, offsets = [%c1, %c0], sizes = [%c1, %c64] : !view -> !window
  %run = pto.partition_view %flat, offsets = [%c0, %cols], sizes = [%c1, %c64] : !view -> !window
  %a = pto.alloc_tile : !tile
  %b = pto.alloc_tile : !tile
  pto.tstore ins(%a : !tile) outs(%row : !window)
  pto.tload ins(%run : !window) outs(%b : !tile)
  pto.barrier <PIPE_ALL>
  return
}

// -----

// A function of any dialect is a kernel.
// CHECK: error: {{.*}} [sync-race]
!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

gpu.module @kernels {
  gpu.func @race_in_gpu_func(%x: !pto.ptr<f32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !view
    %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
    %a = pto.alloc_tile : !tile
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.texp ins(%a : !tile) outs(%a : !tile)
    pto.barrier <PIPE_ALL>
    gpu.return
  }
}

// -----

// The next four are legal. This slot depends on itself and on the trip.
!tile = !pto.tile_buf<vec, 16x64xf32>
!ring = !pto.multi_tile_buf<!tile, count=2>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @slot_reset_in_first_trip(%x: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !view
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
  %ring = pto.alloc_multi_tile : !ring
  scf.for %i = %c0 to %n step %c1 iter_args(%slot = %c0) -> (index) {
    %a = pto.multi_tile_get %ring[%slot] : !ring -> !tile
    pto.tload ins(%w : !window) outs(%a : !tile)
    pto.barrier <PIPE_ALL>
    pto.texp ins(%a : !tile) outs(%a : !tile)
    pto.barrier <PIPE_ALL>
    %first = arith.cmpi eq, %i, %c0 : index
    %flipped = arith.subi %c1, %slot : index
    %next = arith.select %first, %c0, %flipped : index
    scf.yield %next : index
  }
  return
}

// -----

// Equal computations on one value agree.
func.func @a_loaded_float(%p: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %scale = pto.load_scalar %p[%c0] : !pto.ptr<f32> -> f32
  %a = arith.cmpf ogt, %scale, %zero : f32
  scf.if %a { pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"] }
  %b = arith.cmpf ogt, %scale, %zero : f32
  scf.if %b { pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"] }
  return
}

// -----

// The loop has a last trip.
!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func @absi_bound(%x: !pto.ptr<f32>, %n: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c16, %c64], strides = [%c64, %c1] : !view
  %w = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c16, %c64] : !view -> !window
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %least = arith.constant -1000 : i32
  %in_range = arith.cmpi sge, %n, %least : i32
  pto.assume %in_range
  %size = math.absi %n : i32
  %trips = arith.addi %size, %one : i32
  %a = pto.alloc_tile : !tile
  scf.for %i = %zero to %trips step %one : i32 {
    pto.tload ins(%w : !window) outs(%a : !tile)
    %last = arith.cmpi eq, %i, %size : i32
    scf.if %last {
      pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    }
  }
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.texp ins(%a : !tile) outs(%a : !tile)
  return
}

// -----

// A byte is at most 255.
!tile = !pto.tile_buf<vec, 1x64xi32>
!window = !pto.partition_tensor_view<1x64xi32>

func.func @a_byte_key(%keys: !pto.ptr<i8>, %table: !pto.ptr<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %c320 = arith.constant 320 : index
  %one = arith.constant 1 : i32
  %v = pto.make_tensor_view %table, shape = [%c320], strides = [%c1] : !pto.tensor_view<?xi32>
  %w = pto.partition_view %v, offsets = [%c256], sizes = [%c64] : !pto.tensor_view<?xi32> -> !window
  %t = pto.alloc_tile : !tile
  pto.texpands ins(%one : i32) outs(%t : !tile)
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID0"]
  pto.tstore ins(%t : !tile) outs(%w : !window)
  %key = pto.load_scalar %keys[%c0] : !pto.ptr<i8> -> i8
  %slot = arith.index_castui %key : i8 to index
  pto.store_scalar %one, %table[%slot] : !pto.ptr<i32>, i32
  return
}

// -----

// That the loop divides by %d says nothing of whether it is entered.
// CHECK: error: {{.*}} [sync-deadlock]
func.func @parity_of_a_quotient(%n: index, %d: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %id = pto.get_block_idx
  %first = arith.index_cast %id : i64 to index
  scf.for %i = %first to %n step %step {
    %band = arith.divsi %i, %d : index
    %parity = arith.remsi %band, %c2 : index
    %even = arith.cmpi eq, %parity, %c0 : index
    scf.if %even {
      pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    }
  }
  return
}
