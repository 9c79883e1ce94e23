// z[i] = x[i] + y[i] for i < n, in vector ops. Launch any number of blocks.
//
// Chunks of 1024 elements go through UB in two slots, so that one is copied while the other is
// added. A flag's id is its slot.

!gm = !pto.ptr<f32, gm>
!ub = !pto.ptr<f32, ub>
!vreg = !pto.vreg<64xf32>
!mask = !pto.mask<b32>

module attributes {pto.target_arch = "a5"} {
  func.func @vector_add(%x: !gm, %y: !gm, %z: !gm, %n32: i32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %lanes = arith.constant 64 : index
    %chunk = arith.constant 1024 : index
    %x_address = arith.constant 0 : i64
    %y_address = arith.constant 8192 : i64
    %z_address = arith.constant 16384 : i64
    %x_slots = pto.castptr %x_address : i64 -> !ub
    %y_slots = pto.castptr %y_address : i64 -> !ub
    %z_slots = pto.castptr %z_address : i64 -> !ub

    %n = arith.index_cast %n32 : i32 to index
    %block64 = pto.get_block_idx
    %blocks64 = pto.get_block_num
    %block = arith.index_cast %block64 : i64 to index
    %blocks = arith.index_cast %blocks64 : i64 to index
    %chunks = arith.ceildivsi %n, %chunk : index
    %from_mine = arith.subi %chunks, %block : index
    %trips = arith.ceildivsi %from_mine, %blocks : index

    pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    pto.set_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
    pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
    pto.set_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID1"]

    scf.for %trip = %c0 to %trips step %c1 {
      %slot = arith.remui %trip, %c2 : index
      %slot_start = arith.muli %slot, %chunk : index
      %x_ub = pto.addptr %x_slots, %slot_start : !ub -> !ub
      %y_ub = pto.addptr %y_slots, %slot_start : !ub -> !ub
      %z_ub = pto.addptr %z_slots, %slot_start : !ub -> !ub

      %round = arith.muli %trip, %blocks : index
      %index = arith.addi %round, %block : index
      %start = arith.muli %index, %chunk : index
      %left = arith.subi %n, %start : index
      %count = arith.minsi %left, %chunk : index
      %count32 = arith.index_cast %count : index to i32
      %length = arith.muli %count, %c4 : index
      %bytes = arith.index_cast %length : index to i64
      %x_gm = pto.addptr %x, %start : !gm -> !gm
      %y_gm = pto.addptr %y, %start : !gm -> !gm
      %z_gm = pto.addptr %z, %start : !gm -> !gm

      pto.wait_flag["PIPE_V", "PIPE_MTE2", %slot]
      pto.copy_gm_to_ubuf %x_gm, %x_ub, %bytes : !gm, !ub, i64
      pto.copy_gm_to_ubuf %y_gm, %y_ub, %bytes : !gm, !ub, i64
      pto.set_flag["PIPE_MTE2", "PIPE_V", %slot]

      pto.wait_flag["PIPE_MTE2", "PIPE_V", %slot]
      pto.wait_flag["PIPE_MTE3", "PIPE_V", %slot]
      pto.vecscope {
        scf.for %i = %c0 to %chunk step %lanes iter_args(%remaining = %count32) -> i32 {
          %tail, %rest = pto.plt_b32 %remaining : i32 -> !mask, i32
          %a = pto.vlds %x_ub[%i] : !ub -> !vreg
          %b = pto.vlds %y_ub[%i] : !ub -> !vreg
          %sum = pto.vadd %a, %b, %tail : !vreg, !vreg, !mask -> !vreg
          pto.vsts %sum, %z_ub[%i], %tail : !vreg, !ub, !mask
          scf.yield %rest : i32
        }
      }
      pto.set_flag["PIPE_V", "PIPE_MTE2", %slot]
      pto.set_flag["PIPE_V", "PIPE_MTE3", %slot]

      pto.wait_flag["PIPE_V", "PIPE_MTE3", %slot]
      pto.copy_ubuf_to_gm %z_ub, %z_gm, %bytes : !ub, !gm, i64
      pto.set_flag["PIPE_MTE3", "PIPE_V", %slot]
    }

    pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID0"]
    pto.wait_flag["PIPE_V", "PIPE_MTE2", "EVENT_ID1"]
    pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID0"]
    pto.wait_flag["PIPE_MTE3", "PIPE_V", "EVENT_ID1"]
    return
  }
}
