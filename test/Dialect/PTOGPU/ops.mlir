// RUN: pto-opt %s --verify-roundtrip | FileCheck %s

// CHECK: #ptogpu.layout<registers = {{\[}}[0, 1], [0, 2], [0, 16, 3]], lanes = {{\[}}[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]], waves = {{\[}}[0, 0]]>
#odd = #ptogpu.layout<registers = [[0, 1], [0, 2], [0, 16, 3]],
                      lanes = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]], waves = [[0, 0]]>
!view = !ptogpu.view<64x64xbf16, swizzle = [1, 2, 4]>

// CHECK-LABEL: @memory
func.func @memory(%p: !llvm.ptr<1>, %n: index, %step: i32, %t: tensor<16x48xbf16, #odd>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  // CHECK: ptogpu.window %{{.*}}[%c0] shape [%{{.*}}] strides [%{{.*}}, %c1] origin [%c0, %c0] extent [%c64, %c64]
  %w = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%c64, %c64] : !llvm.ptr<1>
  // CHECK: ptogpu.alloc 8192 staging at 256
  %buffer = ptogpu.alloc 8192 staging at 256
  // CHECK: ptogpu.view %{{.*}}[%c0] : !ptogpu.view<64x64xbf16, swizzle = [1, 2, 4]>
  %v = ptogpu.view %buffer[%c0] : !view
  // CHECK: ptogpu.copy %{{.*}} below [%c64, %c64] direct %{{.*}} :
  ptogpu.copy %w, %v below [%c64, %c64] direct %step : !view
  %true = arith.constant true
  // CHECK: ptogpu.copy %{{.*}} direct %[[STEP:.*]] edge %true [%[[STEP]], %[[STEP]]] {ptogpu.ends} :
  ptogpu.copy %w, %v below [%c64, %c64] direct %step edge %true [%step, %step] {ptogpu.ends} : !view
  // CHECK: ptogpu.load %{{.*}} direct %[[STEP]] edge %true [%[[STEP]], %[[STEP]]] :
  %stream = ptogpu.load %w direct %step edge %true [%step, %step] : tensor<16x64xbf16>
  %rows = arith.constant dense<0> : tensor<1x128xi64>
  %picked = ptogpu.window %p[%c0] shape [%n, %n] strides [%n, %c1] origin [%c0, %c0] extent [%n, %c64]
      picks(%rows : tensor<1x128xi64>) : !llvm.ptr<1>
  // CHECK: ptogpu.copy %{{.*}} below [%c64, %c64] band %c1 direct %[[STEP]] :
  ptogpu.copy %picked, %v below [%c64, %c64] band %c1 direct %step : !view
  // CHECK: ptogpu.barrier leaving 2
  ptogpu.barrier leaving 2
  // CHECK: ptogpu.read %{{.*}} below [%c64, %{{.*}}] overhang :
  %r = ptogpu.read %v[%n, %c0] below [%c64, %n] overhang : !view -> tensor<16x64xbf16>
  // CHECK: ptogpu.store %{{.*}} swaps [4] :
  ptogpu.store %t, %w swaps [4] : tensor<16x48xbf16, #odd>
  return
}

// CHECK-LABEL: @registers
func.func @registers(%a: tensor<16x64xbf16>, %c: tensor<16x16xf32>, %n: index) -> tensor<16x8xi64> {
  // CHECK: ptogpu.transpose
  %b = ptogpu.transpose %a : tensor<16x64xbf16> -> tensor<64x16xbf16>
  // CHECK: ptogpu.mma %{{.*}} depth %{{.*}} {exchanged}
  %d = ptogpu.mma %a, %b, %c depth %n {exchanged} : tensor<16x64xbf16>, tensor<64x16xbf16> -> tensor<16x16xf32>
  // CHECK: ptogpu.reduce addf %{{.*}} along 1 count
  %sums = ptogpu.reduce addf %d along 1 count %n : tensor<16x16xf32> -> tensor<16x1xf32>
  %spread = ptogpu.broadcast %sums : tensor<16x1xf32> -> tensor<16x16xf32>
  // CHECK: ptogpu.merge %{{.*}} below [%{{.*}}] else
  %merged = ptogpu.merge %spread below [%n, %n] else %c : tensor<16x16xf32>
  // CHECK: ptogpu.take %{{.*}} : tensor<16x16xf32> -> tensor<16x16xf32>
  %taken = ptogpu.take %merged : tensor<16x16xf32> -> tensor<16x16xf32>
  %pairs = ptogpu.repack %taken : tensor<16x16xf32> -> tensor<16x8xi64>
  return %pairs : tensor<16x8xi64>
}
