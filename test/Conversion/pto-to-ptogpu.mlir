// RUN: pto-opt %s --convert-pto-to-ptogpu=waves=2 --cse --split-input-file --verify-diagnostics | FileCheck %s

!tile = !pto.tile_buf<vec, 16x64xf16>
!view = !pto.tensor_view<?x?xf16>
!window = !pto.partition_tensor_view<?x?xf16>

// CHECK-LABEL: @ops_read_and_write_buffers(%arg0: !llvm.ptr<1>, %arg1: index)
// CHECK-SAME: ptogpu.waves = 2
// CHECK: %[[BUFFER:.*]] = ptogpu.alloc 2048
// CHECK: %[[LOADED:.*]] = ptogpu.load {{.*}} : tensor<16x64xf16>
// CHECK: %[[VIEW:.*]] = ptogpu.view %[[BUFFER]]
// CHECK: ptogpu.write %[[LOADED]], %[[VIEW]]
// CHECK-NOT: flag
// CHECK: %[[READ:.*]] = ptogpu.read %[[VIEW]]
// CHECK: %[[WIDE:.*]] = arith.extf %[[READ]]
// CHECK: %[[EXP:.*]] = math.exp %[[WIDE]] : tensor<16x64xf32>
// CHECK: %[[ROUNDED:.*]] = arith.truncf %[[EXP]]
// CHECK: ptogpu.write %[[ROUNDED]], %[[VIEW]]
func.func @ops_read_and_write_buffers(%p: !pto.ptr<f16>, %n: index) {
  %c1 = arith.constant 1 : index
  %v = pto.make_tensor_view %p, shape = [%n, %n], strides = [%n, %c1] : !view
  %w = pto.partition_view %v, offsets = [%n, %n], sizes = [%n, %n] : !view
  %t = pto.alloc_tile : !tile
  pto.tload ins(%w : !window) outs(%t : !tile)
  pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
  pto.texp ins(%t : !tile) outs(%t : !tile)
  return
}

// CHECK-LABEL: @column_major_memory_is_loaded_transposed
// CHECK: %[[LOADED:.*]] = ptogpu.load {{.*}} : tensor<64x16xf16>
// CHECK: ptogpu.transpose %[[LOADED]]
func.func @column_major_memory_is_loaded_transposed(%p: !pto.ptr<f16>, %n: index) {
  %c1 = arith.constant 1 : index
  %v = pto.make_tensor_view %p, shape = [%n, %n], strides = [%c1, %n] : !view
  %w = pto.partition_view %v, offsets = [%n, %n], sizes = [%n, %n] : !view
  %t = pto.alloc_tile : !tile
  pto.tload ins(%w : !window) outs(%t : !tile)
  return
}

// CHECK-LABEL: @bursts_are_rows_of_one_matrix
// CHECK-NOT: scf.for
// CHECK: ptogpu.load {{.*}} : tensor<8x64xi32>
func.func @bursts_are_rows_of_one_matrix(%p: !pto.ptr<f32>) {
  %c8 = arith.constant 8 : i64
  %c256 = arith.constant 256 : i64
  %c4096 = arith.constant 4096 : i64
  %u = pto.castptr %c256 : i64 -> !pto.ptr<f32, ub>
  pto.copy_gm_to_ubuf %p, %u, %c256 nburst(%c8, %c4096, %c256) : !pto.ptr<f32>, !pto.ptr<f32, ub>, i64
  return
}

// -----

// expected-error @below {{a kernel cannot return a value; store it through a pointer argument}}
func.func @returns(%n: index) -> index {
  return %n : index
}

// -----

// expected-error @below {{run pto-prepare-kernels first}}
func.func @unprepared() {
  pto.section.vector {
  }
  return
}
