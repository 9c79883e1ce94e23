!tile = !pto.tile_buf<vec, 16x64xf32>
!window = !pto.partition_tensor_view<16x64xf32>

// RUN: pto-opt %s --pto-verify-sync="tile-order=implicit assume=arg3>=512 strict"
// RUN: not pto-opt %s --pto-verify-sync="assume=arg3>=512" 2>&1 | FileCheck %s --check-prefix=EXPLICIT
// RUN: not pto-opt %s --pto-verify-sync="tile-order=implicit assume=arg3>=511" 2>&1 | FileCheck %s --check-prefix=WEAK
// RUN: pto-opt %s --pto-verify-sync="tile-order=implicit assume=arg3==512 target=a2a3 strict"
// RUN: not pto-opt %s --pto-verify-sync="work-limit=0 strict" 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: pto-opt %s --pto-verify-sync="work-limit=0" 2>&1 | FileCheck %s --check-prefix=LIMIT
// RUN: pto-opt %s --pto-verify-sync="assume=arg3>1,arg3<1" 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: not pto-opt %s --pto-verify-sync="assume=k>1" 2>&1 | FileCheck %s --check-prefix=MALFORMED
// RUN: not pto-opt %s --pto-verify-sync="assume=arg0>1" 2>&1 | FileCheck %s --check-prefix=NO-INTEGER
// RUN: not pto-opt %s --pto-verify-sync="target=a9" 2>&1 | FileCheck %s --check-prefix=TARGET

// EXPLICIT: error: {{.*}} [sync-race]
// WEAK: error: {{.*}} when arg3 < 512 [sync-deadlock]
// STRICT: error: {{.*}} [sync-unproven]
// LIMIT: warning: {{.*}} the work limit was reached{{.*}} [sync-unproven]
// NONE: warning: {{.*}} no launch meets the assumptions [sync-unproven]
// MALFORMED: error: cannot read the assumption 'k>1'
// NO-INTEGER: error: the assumption 'arg0>1' is not about integer arguments
// TARGET: error: unknown target 'a9'

func.func @options(%w: !window, %a: !tile, %b: !tile, %k: index) {
  %c512 = arith.constant 512 : index
  pto.tload ins(%w : !window) outs(%a : !tile)
  pto.texp ins(%a : !tile) outs(%b : !tile)
  pto.texp ins(%b : !tile) outs(%b : !tile)
  // Implicit order reaches GM through the tiles.
  pto.tstore ins(%b : !tile) outs(%w : !window)
  %long = arith.cmpi sge, %k, %c512 : index
  scf.if %long {
    pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  }
  pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
  return
}
