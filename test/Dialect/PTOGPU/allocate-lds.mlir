// RUN: pto-opt %s --ptogpu-allocate-lds --split-input-file --verify-diagnostics | FileCheck %s

!tile = tensor<64x64xf32>
!view = !ptogpu.view<64x64xf32>

// CHECK-LABEL: @dead_buffers_are_reused
// CHECK: ptogpu.alloc 16384 at 0
// CHECK: ptogpu.alloc 16384 at 16384
// CHECK: ptogpu.alloc 16384 at 0
func.func @dead_buffers_are_reused() attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %first = ptogpu.alloc 16384
  %lasting = ptogpu.alloc 16384
  %second = ptogpu.alloc 16384
  %a = ptogpu.view %first[%c0] : !view
  %b = ptogpu.view %lasting[%c0] : !view
  %c = ptogpu.view %second[%c0] : !view
  %0 = ptogpu.read %b[%c0, %c0] below [%c64, %c64] : !view -> !tile
  %1 = ptogpu.read %a[%c0, %c0] below [%c64, %c64] : !view -> !tile
  %2 = ptogpu.read %c[%c0, %c0] below [%c64, %c64] : !view -> !tile
  %3 = ptogpu.read %b[%c0, %c0] below [%c64, %c64] : !view -> !tile
  return
}

// -----

// expected-error @below {{'too_much' needs 98304 bytes of LDS, but gfx942 has 65536}}
// expected-note @below {{use smaller tiles or fewer buffers}}
func.func @too_much(%c0: index) attributes {ptogpu.waves = 4, ptogpu.chip = "gfx942"} {
  %zero = arith.constant 0 : index
  // expected-note @below {{98304 bytes at       0: 6 tiles, each 64x64 of 'f32'}}
  %ring = ptogpu.alloc 98304
  %v = ptogpu.view %ring[%zero] : !ptogpu.view<64x64xf32>
  %t = ptogpu.read %v[%c0, %c0] below [%c0, %c0] : !ptogpu.view<64x64xf32> -> tensor<64x64xf32>
  return
}
