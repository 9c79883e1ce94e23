// RUN: pto-opt %s --pto-insert-sync --pto-verify-sync=strict | FileCheck %s

// A panel is read in eight slices and refilled once, so it is freed after its
// last slice only. The load of the other panel then overlaps all eight.

// CHECK:      scf.for
// CHECK:        scf.if
// CHECK:          pto.wait_flag["PIPE_MTE1", "PIPE_MTE2", %
// CHECK-NEXT:     pto.tload
// CHECK:        pto.textract
// CHECK-NOT:    _flag
// CHECK:        scf.if
// CHECK:          pto.set_flag["PIPE_MTE1", "PIPE_MTE2", %

!panel = !pto.tile_buf<mat, 128x512xf16>
!slice = !pto.tile_buf<left, 128x64xf16>
!window = !pto.partition_tensor_view<128x512xf16>

func.func @panels(%w: !window, %even: !panel, %odd: !panel, %slice: !slice, %steps: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  pto.tload ins(%w : !window) outs(%even : !panel)
  scf.for %step = %c0 to %steps step %c1 {
    %phase = arith.remsi %step, %c8 : index
    %panel = arith.divsi %step, %c8 : index
    %parity = arith.remsi %panel, %c2 : index
    %is_even = arith.cmpi eq, %parity, %c0 : index
    %current = arith.select %is_even, %even, %odd : !panel
    %next = arith.select %is_even, %odd, %even : !panel
    %starts = arith.cmpi eq, %phase, %c0 : index
    %ahead = arith.addi %step, %c8 : index
    %more = arith.cmpi slt, %ahead, %steps : index
    %prefetches = arith.andi %starts, %more : i1
    scf.if %prefetches {
      pto.tload ins(%w : !window) outs(%next : !panel)
    }
    %column = arith.muli %phase, %c64 : index
    pto.textract ins(%current, %c0, %column : !panel, index, index) outs(%slice : !slice)
  }
  return
}
