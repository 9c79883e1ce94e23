// RUN: pto-opt %s --split-input-file --verify-diagnostics --pto-verify-memory=target=a2a3

func.func @constant_addresses() {
  %odd = arith.constant 4112 : i64
  %last = arith.constant 131072 : i64
  %past = arith.constant 131104 : i64
  // expected-error @below {{this tile starts at byte 4112, but must start at a multiple of 32 bytes [memory-alignment]}}
  %a = pto.alloc_tile addr = %odd : !pto.tile_buf<vec, 16x64xf32>
  %b = pto.alloc_tile addr = %last : !pto.tile_buf<vec, 128x128xf32>
  // expected-error @below {{this tile reaches byte 196639, but the vec buffer of a2a3 has 196608 bytes (192 KiB) [memory-capacity]}}
  %c = pto.alloc_tile addr = %past : !pto.tile_buf<vec, 128x128xf32>
  // expected-error @below {{this ring reaches byte 98303, but the left buffer of a2a3 has 65536 bytes}}
  %d = pto.alloc_multi_tile : !pto.multi_tile_buf<!pto.tile_buf<left, 128x128xf16>, count=3>
  return
}

// -----

func.func @computed_addresses(%n: i64, %base: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %size = arith.constant 65536 : i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    %of3 = arith.remsi %i, %c3 : i64
    %fits = arith.muli %of3, %size : i64
    %a = pto.alloc_tile addr = %fits : !pto.tile_buf<vec, 128x128xf32>
    %of4 = arith.andi %i, %c3 : i64
    %past = arith.muli %of4, %size : i64
    // expected-error @below {{this tile reaches byte 262143}}
    %b = pto.alloc_tile addr = %past : !pto.tile_buf<vec, 128x128xf32>
  }
  // expected-warning @below {{may start at byte 1}}
  // expected-warning @below {{may reach byte 196608}}
  %c = pto.alloc_tile addr = %base : !pto.tile_buf<vec, 128x128xf32>
  return
}

// -----

func.func @copies(%g: !pto.ptr<f32>) {
  %at = arith.constant 196368 : i64
  %bytes = arith.constant 256 : i64
  %u = pto.castptr %at : i64 -> !pto.ptr<f32, ub>
  // expected-error @below {{this access starts at byte 196368}}
  // expected-error @below {{this access reaches byte 196623}}
  pto.copy_gm_to_ubuf %g, %u, %bytes : !pto.ptr<f32>, !pto.ptr<f32, ub>, i64
  return
}

// -----

!half = !pto.tile_buf<vec, 256x128xf32>

func.func @live_in_turn(%x: f32) {
  %a = pto.alloc_tile : !half
  %b = pto.alloc_tile : !half
  pto.texpands ins(%x : f32) outs(%a : !half)
  pto.texp ins(%a : !half) outs(%a : !half)
  pto.texpands ins(%x : f32) outs(%b : !half)
  return
}

func.func @live_together(%x: f32) {
  // expected-note @below {{this takes 131072 bytes}}
  %a = pto.alloc_tile : !half
  // expected-note @below {{this takes 131072 bytes}}
  %b = pto.alloc_tile : !half
  pto.texpands ins(%x : f32) outs(%a : !half)
  // expected-error @below {{the tiles that are live here take 262144 bytes}}
  pto.texpands ins(%x : f32) outs(%b : !half)
  pto.texp ins(%a : !half) outs(%a : !half)
  return
}

// -----

func.func @scalar_stores(%near: !pto.ptr<i32>, %far: !pto.ptr<i32>, %once: !pto.ptr<i32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %id = pto.get_block_idx
  %block = arith.index_cast %id : i64 to index
  // expected-warning @below {{two blocks may store scalars in one 64-byte line, and then undo each other's stores [memory-shared-line]}}
  // expected-note @below {{give each block lines of its own}}
  pto.store_scalar %x, %near[%block] : !pto.ptr<i32>, i32
  %line = arith.muli %block, %c16 : index
  scf.for %i = %c0 to %c16 step %c1 {
    %at = arith.addi %line, %i : index
    pto.store_scalar %x, %far[%at] : !pto.ptr<i32>, i32
  }
  %is_first = arith.cmpi eq, %block, %c0 : index
  scf.if %is_first {
    pto.store_scalar %x, %once[%c0] : !pto.ptr<i32>, i32
  }
  return
}
