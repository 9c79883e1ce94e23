// DEFINE: %{run} = not pto-run %s --device=sim --sync=manual --no-check=view-size --arg=random:32x64xf32
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not=error:

!gm = !pto.ptr<f32>
!ub = !pto.ptr<f32, ub>
!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func private @rows_from(%x: !gm, %row: index) -> !window {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %view = pto.make_tensor_view %x, shape = [%c64, %c64], strides = [%c64, %c1] : !view
  %window = pto.partition_view %view, offsets = [%row, %c0], sizes = [%c16, %c64] : !view
  return %window : !window
}

// RUN: %{run} --kernel=second_trip --arg=2 %{check} --check-prefix=TRIP
// RUN: pto-run %s --device=sim --kernel=second_trip --arg=random:64x64xf32 --arg=1
func.func @second_trip(%x: !gm, %trips: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %w = func.call @rows_from(%x, %c0) : (!gm, index) -> !window
  scf.for %i = %c0 to %trips step %c1 {
    %t = pto.alloc_tile : !tile
    // TRIP: :[[@LINE+1]]:{{.*}} error: 'pto.tload' on PIPE_MTE2 writes bytes that 'pto.tneg' on PIPE_V may still be writing [sync-race]
    %e = pto.tload ins(%w : !window) outs(%t : !tile) -> !pto.event
    // TRIP: :[[@LINE+1]]:{{.*}} note: this op is still in progress; nothing orders PIPE_MTE2 after it
    pto.tneg ins(%t : !tile) outs(%t : !tile) wait(%e)
    // TRIP: :[[@LINE-5]]:{{.*}} note: both touch bytes 0 to 4095 of this tile
  }
  return
}

// Only the blocks whose windows really overlap race, and the first of them is reported.
// RUN: %{run} --kernel=overlap_in_gm --grid=17 --threads=1 %{check} --check-prefix=GM
// RUN: %{run} --kernel=overlap_in_gm --grid=17 --threads=4 %{check} --check-prefix=GM
func.func @overlap_in_gm(%x: !gm) {
  %c16 = arith.constant 16 : index
  %block = pto.get_block_idx
  %row = arith.index_cast %block : i64 to index
  %read = func.call @rows_from(%x, %row) : (!gm, index) -> !window
  %written = func.call @rows_from(%x, %c16) : (!gm, index) -> !window
  %a = pto.alloc_tile : !tile
  %b = pto.alloc_tile : !tile
  pto.tload ins(%read : !window) outs(%a : !tile)
  // GM: :[[@LINE+3]]:{{.*}} error: 'pto.tstore' on PIPE_MTE3 writes bytes that 'pto.tload' on PIPE_MTE2 may still be reading [sync-race]
  // GM: note: both touch bytes 4096 to 4351 of argument 0
  // GM: note: in block 1 of 17
  pto.tstore ins(%b : !tile) outs(%written : !window)
  return
}

// RUN: %{run} --kernel=masked_store --arg=33 %{check} --check-prefix=MASK
// RUN: pto-run %s --device=sim --kernel=masked_store --arg=random:32x64xf32 --arg=32
func.func @masked_store(%x: !gm, %lanes: i32) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %half = arith.constant 128 : i64
  %low = pto.castptr %zero : i64 -> !ub
  %high = pto.castptr %half : i64 -> !ub
  pto.copy_gm_to_ubuf %x, %high, %half : !gm, !ub, i64
  %mask = pto.plt_b32 %lanes : i32 -> !pto.mask<b32>
  %v = pto.vci %lanes : i32 -> !pto.vreg<64xi32>
  %f = pto.vbitcast %v : !pto.vreg<64xi32> -> !pto.vreg<64xf32>
  // tsync does not wait for the copy.
  pto.tsync
  // MASK: :[[@LINE+2]]:{{.*}} error: 'pto.vsts' on PIPE_V writes {{.*}} [sync-race]
  // MASK: note: both touch bytes 128 to 131 of the vec buffer
  pto.vsts %f, %low[%c0], %mask : !pto.vreg<64xf32>, !ub, !pto.mask<b32>
  return
}

// RUN: %{run} --kernel=circular_wait %{check} --check-prefix=STUCK
func.func @circular_wait(%x: !gm) {
  // STUCK: :[[@LINE+1]]:{{.*}} error: PIPE_MTE2 waits for the flag [PIPE_V, PIPE_MTE2, FREE], which has not been set [sync-deadlock]
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "FREE"]
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID1"]
  // STUCK: :[[@LINE+1]]:{{.*}} note: PIPE_V is stuck here, waiting for the flag [PIPE_MTE2, PIPE_V, EVENT_ID1]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID1"]
  // STUCK: :[[@LINE-4]]:{{.*}} note: PIPE_MTE2 is stuck here, waiting for the flag [PIPE_V, PIPE_MTE2, FREE]
  pto.set_flag["PIPE_V", "PIPE_MTE2", "FREE"]
  return
}

// RUN: %{run} --kernel=late_set %{check} --check-prefix=LATE
func.func @late_set(%x: !gm) {
  // LATE: :[[@LINE+1]]:{{.*}} error: {{.*}} [sync-deadlock]
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  // LATE: :[[@LINE+1]]:{{.*}} note: this set comes too late
  pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  return
}

// RUN: %{run} --kernel=set_twice --arg=3 %{check} --check-prefix=TWICE
func.func @set_twice(%x: !gm, %id: index) {
  pto.set_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID3"]
  // TWICE: :[[@LINE+3]]:{{.*}} error: the flag [PIPE_V, PIPE_MTE3, EVENT_ID3] is already set, so this signal is lost [sync-double-set]
  // TWICE: :[[@LINE-2]]:{{.*}} note: it was set here
  // TWICE: :[[@LINE-3]]:{{.*}} error: {{.*}} is still set when the kernel ends [sync-unpaired]
  pto.set_flag["PIPE_V", "PIPE_MTE3", %id]
  return
}

// RUN: %{run} --kernel=outside_array --arg=17 %{check} --check-prefix=ARRAY
func.func @outside_array(%x: !gm, %row: index) {
  %w = func.call @rows_from(%x, %row) : (!gm, index) -> !window
  %t = pto.alloc_tile : !tile
  // ARRAY: :[[@LINE+1]]:{{.*}} error: 'pto.tload' touches bytes 4352 to 8447, outside the 8192 bytes of argument 0
  pto.tload ins(%w : !window) outs(%t : !tile)
  return
}

// RUN: %{run} --kernel=far_pointer --arg=9223372036854775807 %{check} --check-prefix=FAR
// RUN: %{run} --kernel=far_pointer --arg=-1 %{check} --check-prefix=FAR
func.func @far_pointer(%x: !gm, %offset: index) {
  // FAR: :[[@LINE+1]]:{{.*}} error: 'pto.load_scalar' touches bytes {{.*}}, outside the 8192 bytes of argument 0
  %v = pto.load_scalar %x[%offset] : !gm -> f32
  return
}

// RUN: %{run} --kernel=outside_tile --arg=9 %{check} --check-prefix=TILE
func.func @outside_tile(%x: !gm, %i: index) {
  %t = pto.alloc_tile : !tile
  // TILE: :[[@LINE+1]]:{{.*}} error: 'pto.subview' selects 8 rows from offset 9 of a tile that has 16
  %s = pto.subview %t[%i, %i] sizes [8, 8] : !tile
  return
}

// RUN: %{run} --kernel=scalar_faults --arg=0 %{check} --check-prefix=DIVIDE
// RUN: %{run} --kernel=scalar_faults --arg=1 %{check} --check-prefix=ASSUME
func.func @scalar_faults(%x: !gm, %n: i32) {
  // DIVIDE: :[[@LINE+1]]:{{.*}} error: 'arith.remsi' divides by zero
  %zero = arith.remsi %n, %n : i32
  %holds = arith.cmpi eq, %zero, %n : i32
  // ASSUME: :[[@LINE+1]]:{{.*}} error: 'pto.assume' states a condition that is false
  pto.assume %holds
  return
}

// RUN: %{run} --kernel=endless --step-limit=1000 %{check} --check-prefix=ENDLESS
func.func @endless(%x: !gm) {
  %true = arith.constant true
  // ENDLESS: error: {{.*}} is past the limit of 1000 steps for one block; if the kernel does end, raise it with --step-limit
  scf.while : () -> () {
    scf.condition(%true)
  } do {
    scf.yield
  }
  return
}

// RUN: %{run} --kernel=unknown_op %{check} --check-prefix=UNKNOWN
func.func @unknown_op(%x: !gm) {
  // UNKNOWN: :[[@LINE+1]]:{{.*}} error: 'memref.alloca' is not an op that the simulator runs
  %m = memref.alloca() : memref<4xf32>
  return
}

// RUN: %{run} --kernel=cross_core %{check} --check-prefix=CROSS
func.func @cross_core(%x: !gm) {
  // CROSS: :[[@LINE+1]]:{{.*}} error: 'pto.talloc_to_aic' belongs to a queue whose slots are views of GM
  %t = pto.talloc_to_aic {split = 0} -> !pto.tensor_view<?x?xf32>
  return
}
