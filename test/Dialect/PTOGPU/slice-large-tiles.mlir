// RUN: pto-opt %s --ptogpu-slice-large-tiles | FileCheck %s

!panel = !ptogpu.view<512x512xf16>

// CHECK-LABEL: @each_read_fetches_its_slice
// CHECK-NOT: ptogpu.alloc
// CHECK: scf.for
// CHECK: ptogpu.alloc 8192 staging
// CHECK: ptogpu.copy {{.*}} : !ptogpu.view<64x64xf16>
func.func @each_read_fetches_its_slice(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c512 = arith.constant 512 : index
  %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c512, %c512] : !llvm.ptr<1>
  %out = ptogpu.window %q[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 524288 staging
  %v = ptogpu.view %buffer[%c0] : !panel
  ptogpu.copy %in, %v below [%c512, %c512] : !panel
  scf.for %k = %c0 to %c512 step %c64 {
    %slice = ptogpu.read %v[%c0, %k] below [%c512, %c512] : !panel -> tensor<64x64xf16>
    ptogpu.store %slice, %out : tensor<64x64xf16>
  }
  return
}

// CHECK-LABEL: @not_if_the_source_may_change
// CHECK: ptogpu.alloc 524288
// CHECK: ptogpu.copy {{.*}} : !ptogpu.view<512x512xf16>
// CHECK-NEXT: scf.for
func.func @not_if_the_source_may_change(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %n: index) attributes {ptogpu.waves = 4} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c512 = arith.constant 512 : index
  %in = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c512, %c512] : !llvm.ptr<1>
  %out = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  %buffer = ptogpu.alloc 524288 staging
  %v = ptogpu.view %buffer[%c0] : !panel
  ptogpu.copy %in, %v below [%c512, %c512] : !panel
  scf.for %k = %c0 to %c512 step %c64 {
    %slice = ptogpu.read %v[%c0, %k] below [%c512, %c512] : !panel -> tensor<64x64xf16>
    ptogpu.store %slice, %out : tensor<64x64xf16>
  }
  return
}
