// RUN: pto-opt %s --split-input-file --allow-unregistered-dialect --verify-diagnostics \
// RUN:   --pto-coalesce-epilogue-stores=remarks | FileCheck %s
// RUN: pto-opt %s --split-input-file --allow-unregistered-dialect \
// RUN:   --pto-coalesce-epilogue-stores=chip=gfx942 | FileCheck %s --check-prefix=GFX942

// The numbers are checked in test/e2e/amdgpu/upstream_stores.py.

// As Wave emits it: IREE's attribute has the block size, and its ops give the arguments.
// CHECK-LABEL: @iree_conventions
// CHECK-COUNT-2: rocdl.permlane16.swap
// CHECK: vector.store {{.*}} vector<8xf16>
// CHECK-NOT: vector.store
// GFX942-LABEL: @iree_conventions
// GFX942-NOT: permlane
// GFX942: return
func.func @iree_conventions(%binding: !stream.binding, %x: vector<4xf16>, %y: vector<4xf16>)
    attributes {translation_info = #iree_codegen.translation_info<workgroup_size = [64, 1, 1] subgroup_size = 64>} {
  %c0 = arith.constant 0 : index
  %c = "stream.binding.subspan"(%binding, %c0) : (!stream.binding, index) -> memref<512xf16>
  %t = gpu.thread_id x
  %i = affine.apply affine_map<()[t] -> (t mod 16 * 32 + t floordiv 16 * 4)>()[%t]
  // expected-remark @below {{stores 16 bytes a lane, after swapping lane bit 4; 2 stores become 1}}
  affine.vector_store %x, %c[symbol(%i)] : memref<512xf16>, vector<4xf16>
  affine.vector_store %y, %c[symbol(%i) + 16] : memref<512xf16>, vector<4xf16>
  return
}

// -----

// CHECK-LABEL: @scales_go_with_their_operands
// CHECK-SAME: (%[[A:[^:]*]]: {{[^,]*}}, %[[B:[^:]*]]: {{[^,]*}}, %[[S:[^:]*]]: {{[^,]*}}, %[[T:[^:]*]]:
// CHECK: amdgpu.scaled_mfma 16x16x128 (%[[T]][2] * %[[B]]) * (%[[S]][1] * %[[A]])
// CHECK-NOT: gpu.shuffle
// CHECK: vector.store {{.*}}nontemporal = true{{.*}} vector<4xf32>
func.func @scales_go_with_their_operands(%a: vector<32xf4E2M1FN>, %b: vector<32xf8E4M3FN>,
    %s: vector<4xf8E8M0FNU>, %t: vector<4xf8E8M0FNU>, %c: memref<16x16xf32>)
    attributes {gpu.kernel, gpu.known_block_size = array<i32: 16, 4, 1>} {
  %zero = arith.constant dense<0.0> : vector<4xf32>
  %p = amdgpu.scaled_mfma 16x16x128 (%s[1] * %a) * (%t[2] * %b) + %zero
      : vector<4xf8E8M0FNU>, vector<32xf4E2M1FN>, vector<4xf8E8M0FNU>, vector<32xf8E4M3FN>, vector<4xf32>
  %x = gpu.thread_id x
  %y = gpu.thread_id y
  %row = affine.apply affine_map<()[y] -> (y * 4)>()[%y]
  %column = vector.shape_cast %p : vector<4xf32> to vector<4x1xf32>
  // expected-remark @below {{stores 16 bytes a lane, after exchanging the operands of its MFMAs; 4 stores become 1}}
  vector.store %column, %c[%row, %x] {nontemporal = true} : memref<16x16xf32>, vector<4x1xf32>
  return
}

// -----

// CHECK-LABEL: @another_user_gets_the_old_layout
// CHECK: amdgpu.mfma
// CHECK-COUNT-8: gpu.shuffle
// CHECK: vector.reduction
func.func @another_user_gets_the_old_layout(%a: vector<4xf16>, %b: vector<4xf16>, %c: memref<16x16xf32>) -> f32
    attributes {gpu.kernel, gpu.known_block_size = array<i32: 16, 4, 1>} {
  %zero = arith.constant dense<0.0> : vector<4xf32>
  %p = amdgpu.mfma 16x16x16 %a * %b + %zero blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
  %x = gpu.thread_id x
  %y = gpu.thread_id y
  %row = affine.apply affine_map<()[y] -> (y * 4)>()[%y]
  %column = vector.shape_cast %p : vector<4xf32> to vector<4x1xf32>
  // expected-remark @below {{after exchanging the operands}}
  vector.store %column, %c[%row, %x] : memref<16x16xf32>, vector<4x1xf32>
  %sum = vector.reduction <add>, %p : vector<4xf32> into f32
  return %sum : f32
}

// -----

func.func @operands_that_are_not_alike(%a: vector<4xf16>, %b: vector<4xf16>, %c: memref<16x16xf32>)
    attributes {gpu.kernel, gpu.known_block_size = array<i32: 16, 4, 1>} {
  %zero = arith.constant dense<0.0> : vector<4xf32>
  %p = amdgpu.mfma 16x16x16 %a * %b + %zero blgp = bcast_first_32 : vector<4xf16>, vector<4xf16>, vector<4xf32>
  %x = gpu.thread_id x
  %y = gpu.thread_id y
  %row = affine.apply affine_map<()[y] -> (y * 4)>()[%y]
  %column = vector.shape_cast %p : vector<4xf32> to vector<4x1xf32>
  // expected-remark @below {{stores 4 bytes a lane: its value is not an elementwise function of an MFMA whose operands can be exchanged}}
  vector.store %column, %c[%row, %x] : memref<16x16xf32>, vector<4x1xf32>
  return
}

// -----

// CHECK-LABEL: @loops
func.func @loops(%c: memref<?xi64>, %x: vector<1xi64>, %n: index, %ints: memref<?xindex>)
    attributes {gpu.kernel, gpu.known_block_size = array<i32: 128, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %t = gpu.thread_id x
  %wave = affine.apply affine_map<()[t] -> (t floordiv 64)>()[%t]
  %i = affine.apply affine_map<()[t] -> (t floordiv 32 * 64 + t mod 16 * 2 + t floordiv 16 mod 2)>()[%t]
  // Each wave has its own trips, and a carried offset that is the same in its lanes.
  // CHECK: scf.for
  // CHECK-COUNT-2: rocdl.permlane16.swap
  // CHECK: vector.store {{.*}} vector<2xi64>
  %0 = scf.for %trip = %wave to %n step %c1 iter_args(%at = %c0) -> index {
    %j = arith.addi %at, %i : index
    %k = affine.apply affine_map<(j) -> (j + 32)>(%j)
    // expected-remark @below {{stores 16 bytes a lane, after swapping lane bit 4}}
    vector.store %x, %c[%j] : memref<?xi64>, vector<1xi64>
    vector.store %x, %c[%k] : memref<?xi64>, vector<1xi64>
    %next = arith.addi %at, %c256 : index
    scf.yield %next : index
  }
  // CHECK-NOT: permlane
  %1 = scf.for %trip = %c0 to %n step %c1 iter_args(%at = %c0) -> index {
    %j = arith.addi %at, %i : index
    %k = affine.apply affine_map<(j) -> (j + 32)>(%j)
    // expected-remark @below {{stores 8 bytes a lane: its address depends on the lane in a way that is not understood}}
    vector.store %x, %c[%j] : memref<?xi64>, vector<1xi64>
    vector.store %x, %c[%k] : memref<?xi64>, vector<1xi64>
    %next = arith.addi %at, %t : index
    scf.yield %next : index
  }
  scf.for %trip = %t to %n step %c1 {
    // expected-remark @below {{stores 8 bytes a lane: not all lanes of a wave are known to reach the store together}}
    vector.store %x, %c[%i] : memref<?xi64>, vector<1xi64>
  }
  return
}

// -----

func.func @an_atomic_may_publish_the_first_store(%c: memref<128xf32> {llvm.noalias}, %flag: memref<i32>, %x: f32, %one: i32)
    attributes {gpu.kernel, gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = gpu.thread_id x
  // expected-remark @below {{stores 4 bytes a lane: an op with other effects lies between the stores}}
  affine.store %x, %c[symbol(%t) * 2] : memref<128xf32>
  // expected-note @below {{no store is joined past this}}
  %old = memref.atomic_rmw addi %one, %flag[] : (i32, memref<i32>) -> i32
  // expected-remark @below {{the next element in memory is in a lane that no swap reaches}}
  affine.store %x, %c[symbol(%t) * 2 + 1] : memref<128xf32>
  return
}

// -----

!buffer = memref<128xf16, #amdgpu.address_space<fat_raw_buffer>>
func.func @a_descriptor_from_elsewhere(%c: !buffer, %x: f16)
    attributes {gpu.kernel, gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = gpu.thread_id x
  // expected-remark @below {{the bound of its buffer descriptor cannot be tested}}
  affine.store %x, %c[symbol(%t) * 2] : !buffer
  affine.store %x, %c[symbol(%t) * 2 + 1] : !buffer
  return
}

// -----

func.func @helper(%c: memref<f16>, %x: f16) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  // expected-remark @below {{its function is no kernel}}
  memref.store %x, %c[] : memref<f16>
  return
}

func.func @no_block_size(%c: memref<f16>, %x: f16) attributes {gpu.kernel} {
  // expected-remark @below {{the kernel has no known_block_size}}
  memref.store %x, %c[] : memref<f16>
  return
}

func.func @part_of_a_wave(%c: memref<f16>, %x: f16) attributes {gpu.kernel, gpu.known_block_size = array<i32: 96, 1, 1>} {
  // expected-remark @below {{the block size is not that of 1 to 16 whole waves}}
  memref.store %x, %c[] : memref<f16>
  return
}

// -----

gpu.module @unknown [#rocdl.target<chip = "gfx1100">] {
  gpu.func @kernel(%c: memref<f16>, %x: f16) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-remark @below {{the chip gfx1100 is not supported}}
    memref.store %x, %c[] : memref<f16>
    gpu.return
  }
}

gpu.module @both [#rocdl.target<chip = "gfx950">, #rocdl.target<chip = "gfx942">] {
  gpu.func @kernel(%c: memref<512xf16>, %x: vector<4xf16>) kernel attributes {known_block_size = array<i32: 16, 4, 1>} {
    %i = gpu.thread_id x
    %j = gpu.thread_id y
    // expected-remark @below {{gfx942 has no instruction that swaps lanes}}
    affine.vector_store %x, %c[symbol(%i) * 32 + symbol(%j) * 4] : memref<512xf16>, vector<4xf16>
    affine.vector_store %x, %c[symbol(%i) * 32 + symbol(%j) * 4 + 16] : memref<512xf16>, vector<4xf16>
    gpu.return
  }
}

// -----

// The wide store's address is found outside the branches, where %n may be zero.
// CHECK-LABEL: @guarded_divisor
// CHECK: %[[N:.*]] = arith.maxsi
// CHECK-NEXT: affine.apply {{.*}}, %[[N]]]
func.func @guarded_divisor(%c: memref<?xf16>, %x: vector<4xf16>, %y: vector<4xf16>, %a: index, %n: index, %m: index)
    attributes {gpu.kernel, gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = gpu.thread_id x
  %i = affine.apply affine_map<()[t] -> (t mod 16 * 32 + t floordiv 16 * 4)>()[%t]
  %k = affine.apply affine_map<()[i] -> (i + 16)>()[%i]
  %first = arith.cmpi slt, %i, %m : index
  scf.if %first {
    %q = affine.apply affine_map<()[a, n] -> (a floordiv n)>()[%a, %n]
    %j = affine.apply affine_map<()[i, q] -> (i + q * 512)>()[%i, %q]
    // expected-remark @below {{stores 16 bytes a lane}}
    vector.store %x, %c[%j] : memref<?xf16>, vector<4xf16>
  }
  %second = arith.cmpi slt, %k, %m : index
  scf.if %second {
    %q = affine.apply affine_map<()[a, n] -> (a floordiv n)>()[%a, %n]
    %j = affine.apply affine_map<()[i, q] -> (i + q * 512)>()[%k, %q]
    vector.store %y, %c[%j] : memref<?xf16>, vector<4xf16>
  }
  return
}
