// RUN: pto-opt %s --split-input-file --verify-diagnostics --pto-verify-sync

// The wait is in the second trip, which a short K does not have.
// expected-note @below {{for example with arg0 = 0}}
// expected-note @below {{if no launch has such arguments, say so with pto.assume or with the option assume=arg0>=512}}
func.func @needs_two_trips(%k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %steps = arith.divsi %k, %c256 : index
  // expected-error @below {{the flag ["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] is still set when the kernel ends, when arg0 < 512 [sync-unpaired]}}
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  // expected-note @below {{add pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] after this loop}}
  scf.for %i = %c0 to %steps step %c1 {
    %second = arith.cmpi eq, %i, %c1 : index
    scf.if %second {
      pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    }
  }
  return
}

// -----

// expected-note @below {{for example with arg0 = 1001}}
func.func @fault_on_a_late_trip(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1000 = arith.constant 1000 : index
  // expected-note @below {{on trip 1001 of this loop, with the earlier op on trip 1000}}
  scf.for %i = %c0 to %n step %c1 {
    %sets = arith.cmpi ne, %i, %c1000 : index
    // expected-note @below {{the then branch is not taken here, which skips the synchronization in it}}
    scf.if %sets {
      pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
    }
    // expected-error @below {{PIPE_V waits forever: nothing has set the flag ["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] [sync-deadlock]}}
    // expected-note @below {{this wait consumed the last set; each wait needs a pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] of its own}}
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  }
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

func.func private @compute(%a: !tile) {
  // expected-error @below {{'pto.texp' on PIPE_V may read data before 'pto.tload' on PIPE_MTE2 has written it [sync-race]}}
  pto.texp ins(%a : !tile) outs(%a : !tile)
  return
}

// expected-note @below {{both touch bytes 0 to 4095 of arg1}}
func.func @missing_wait_in_call(%w: !window, %a: !tile) {
  // expected-note @below {{read after write: this is the earlier write}}
  pto.tload ins(%w : !window) outs(%a : !tile)
  // expected-note @below {{related: the flag ["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] is still set when the kernel ends [sync-unpaired]}}
  // expected-note @below {{this flag would order the two; add pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"] before the later op}}
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  // expected-note @below {{in this call}}
  func.call @compute(%a) : (!tile) -> ()
  return
}

// -----

func.func @flag_to_itself() {
  // expected-error @below {{a flag cannot run from PIPE_V to itself [sync-profile]}}
  // expected-note @below {{a pipe keeps its own order; pto.barrier <PIPE_V> drains it}}
  pto.set_flag["PIPE_V", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_V", "PIPE_V", "EVENT_ID0"]
  return
}

// -----

module attributes {pto.target_arch = "a5"} {
  // expected-note @below {{for example with arg0 = 32}}
  func.func @run_time_id_too_large(%n: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    // expected-note @below {{on trip 9 of this loop}}
    scf.for %i = %c0 to %n step %c1 {
      // expected-error @below {{the event id is 8, which the a5 profile does not have [sync-profile]}}
      pto.set_flag["PIPE_MTE2", "PIPE_V", %i]
      pto.wait_flag["PIPE_MTE2", "PIPE_V", %i]
    }
    return
  }
}

// -----

module attributes {pto.target_arch = "a5"} {
  func.func @nine_names_at_once() {
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_0"]
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_1"]
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_2"]
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_3"]
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_4"]
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_5"]
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_6"]
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_7"]
    // expected-error @below {{more than 8 flags from PIPE_MTE2 to PIPE_V are set at once [sync-profile]}}
    // expected-note @below {{--pto-assign-event-ids merges flags until they fit}}
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVT_8"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_0"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_1"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_2"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_3"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_4"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_5"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_6"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_7"]
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVT_8"]
    return
  }
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

module attributes {pto.target_arch = "a2a3"} {
  func.func @dependent_ops_on_v(%a: !tile, %b: !tile) {
    // expected-note @below {{read after write: this is the earlier write}}
    pto.texp ins(%a : !tile) outs(%b : !tile)
    // expected-warning @below {{a2a3 may start 'pto.texp' on PIPE_V before 'pto.texp' on the same pipe has finished [sync-same-pipe]}}
    // expected-note @below {{add pto.barrier <PIPE_V> before this op}}
    pto.texp ins(%b : !tile) outs(%a : !tile)
    pto.barrier <PIPE_V>
    pto.texp ins(%a : !tile) outs(%b : !tile)
    return
  }
}

// -----

module attributes {pto.target_arch = "a5"} {
  func.func @load_after_store(%u: !pto.ptr<f32, ub>) {
    %c0 = arith.constant 0 : index
    %x = pto.vlds %u[%c0] : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>
    // expected-note @below {{read after write: this is the earlier write}}
    pto.vsts %x, %u[%c0] : !pto.vreg<64xf32>, !pto.ptr<f32, ub>
    // expected-warning @below {{a5 may start 'pto.vlds' on PIPE_V before 'pto.vsts' on the same pipe has finished [sync-same-pipe]}}
    // expected-note @below {{add pto.mem_bar "VST_VLD" before this op}}
    %y = pto.vlds %u[%c0] : !pto.ptr<f32, ub> -> !pto.vreg<64xf32>
    return
  }
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

module attributes {pto.target_arch = "a5"} {
  func.func @across_cores(%w: !window, %a: !tile, %c: !pto.tile_buf<acc, 16x64xf32>) {
    pto.section.cube {
      // expected-note @below {{read after write: this is the earlier write}}
      pto.tstore ins(%c : !pto.tile_buf<acc, 16x64xf32>) outs(%w : !window)
    }
    pto.section.vector {
      // expected-warning @below {{cannot prove or disprove that 'pto.tload' on PIPE_MTE2 is ordered after, or shares no bytes with, 'pto.tstore' on PIPE_FIX [sync-unproven]}}
      // expected-note @below {{the two run on different cores, which share no pipe or flag}}
      pto.tload ins(%w : !window) outs(%a : !tile)
    }
    return
  }
}

// -----

// The two conditions are tied in a way that the analysis does not see.
func.func @float_conditions(%x: f32, %y: f32) {
  %less = arith.cmpf olt, %x, %y : f32
  %greater = arith.cmpf ogt, %y, %x : f32
  scf.if %less {
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  }
  scf.if %greater {
    // expected-warning @below {{cannot prove or disprove that this wait always finds its flag set [sync-unproven]}}
    pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  }
  return
}

// -----

func.func @recursion() {
  // expected-warning @below {{cannot check the synchronization: recursive calls are not followed [sync-unproven]}}
  func.call @recursion() : () -> ()
  return
}

// -----

// expected-warning @below {{cannot check the synchronization: recursive calls are not followed [sync-unproven]}}
func.func @ping() {
  func.call @pong() : () -> ()
  return
}

func.func @pong() {
  func.call @ping() : () -> ()
  return
}

// -----

func.func @blocks() {
  // expected-warning @below {{cannot check the synchronization: branches between blocks are not followed; write them with 'scf' ops [sync-unproven]}}
  cf.br ^next
^next:
  return
}

// -----

func.func @unknown_region() {
  // expected-warning @below {{cannot check the synchronization: the regions of 'memref.alloca_scope' are not followed [sync-unproven]}}
  memref.alloca_scope {
    pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  }
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func private @elsewhere(!tile)

func.func @external_callee(%a: !tile) {
  // expected-warning @below {{cannot check the synchronization: 'func.call' does not say which pipe it runs on or which bytes it touches [sync-unproven]}}
  func.call @elsewhere(%a) : (!tile) -> ()
  return
}
