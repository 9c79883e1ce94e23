// mark(out, stride): workgroup i stores i at out + i * stride. A stride of 0 never ends.

.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.text
.globl mark
.p2align 8
.type mark, @function
mark:
.Lstart:
  s_load_dwordx4 s[4:7], s[0:1], 0
  s_waitcnt lgkmcnt(0)
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc1 .Lstart
  v_mov_b32 v2, s2
  v_mov_b64 v[0:1], s[4:5]
  v_mad_u64_u32 v[0:1], vcc, v2, s6, v[0:1]
  global_store_dword v[0:1], v2, off
  s_endpgm
.size mark, . - mark

.rodata
.p2align 6
.amdhsa_kernel mark
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_group_segment_fixed_size 32768
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 4
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: mark
    .symbol: mark.kd
    .args:
      - {.name: out, .offset: 0, .size: 8, .value_kind: global_buffer}
      - {.name: stride, .type_name: i32, .offset: 8, .size: 4, .value_kind: by_value}
    .kernarg_segment_size: 12
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 32768
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 14
    .vgpr_count: 4
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
.end_amdgpu_metadata
