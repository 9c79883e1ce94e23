// RUN: pto-opt %s --verify-roundtrip --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @pointers
// CHECK-SAME: !pto.ptr<f16>, %{{.*}}: !pto.ptr<f32>, %{{.*}}: !pto.ptr<f32, ub>, %{{.*}}: !pto.ptr<f32, ub>
// CHECK-SAME: !pto.ptr<i8, l1>, %{{.*}}: !pto.ptr<ui8, l0a>
func.func @pointers(%a: !pto.ptr<f16>, %b: !pto.ptr<f32, gm>, %c: !pto.ptr<f32, ub>,
                    %d: !pto.ptr<f32, #pto.address_space<vec>>, %e: !pto.ptr<i8, l1>,
                    %f: !pto.ptr<ui8, l0a>) {
  return
}

// CHECK-LABEL: @low_precision
// CHECK-SAME: !pto.ptr<!pto.f4E2M1x2>, !pto.ptr<f8E8M0FNU>, !pto.ptr<f4E2M1FN>, !pto.ptr<!pto.f4E1M2x2>
func.func private @low_precision(!pto.ptr<!pto.f4E2M1x2>, !pto.ptr<!pto.f8E8M0>,
                                 !pto.ptr<f4E2M1FN>, !pto.ptr<!pto.f4E1M2x2>)

// CHECK-LABEL: @views
// CHECK-SAME: !pto.tensor_view<?x?xf16>, !pto.tensor_view<1x1x1x8x64xf32>, !pto.partition_tensor_view<16x?xbf16>
func.func private @views(!pto.tensor_view<?x?xf16>, !pto.tensor_view<1x1x1x8x64xf32>,
                         !pto.partition_tensor_view<16x?xbf16>)

// CHECK-LABEL: @long_form
// CHECK-SAME: !pto.tile_buf<vec, 8x64xf32, valid=8x?>
func.func private @long_form(!pto.tile_buf<loc=vec, dtype=f32, rows=8, cols=64, v_row=8, v_col=?,
                                           blayout=row_major, slayout=none_box, fractal=512, pad=0>)

// CHECK-LABEL: @short_form
// CHECK-SAME: !pto.tile_buf<acc, 32x64xf32, blayout=col_major, slayout=row_major, fractal=1024>
// CHECK-SAME: !pto.tile_buf<vec, 8x64xf32, valid=?x?, pad=2>
// CHECK-SAME: !pto.tile_buf<left, 16x32x!pto.f4E2M1x2, valid=0x32>
func.func private @short_form(
    !pto.tile_buf<acc, 32x64xf32, blayout=col_major, slayout=row_major, fractal=1024>,
    !pto.tile_buf<vec, 8x64xf32, valid=?x?, pad=2>,
    !pto.tile_buf<left, 16x32x!pto.f4E2M1x2, v_row=0>)

// CHECK-LABEL: @others
// CHECK-SAME: !pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32>, count=3>
// CHECK-SAME: !pto.vreg<128xbf16>, !pto.mask<b16>, !pto.mask, !pto.event, !pto.pipe
func.func private @others(!pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xf32>, count=3>,
                          !pto.vreg<128xbf16>, !pto.mask<b16>, !pto.mask, !pto.event, !pto.pipe)

// CHECK-LABEL: @attributes
// CHECK-SAME: a = #pto.round_mode<CAST_RINT>, b = #pto.round_mode<FLOOR>, c = #pto.saturation_mode<ON>
// CHECK-SAME: d = #pto.pipe<PIPE_MTE2>, e = #pto.pipe<PIPE_V>, f = #pto.layout<mx_a_zz>, g = #pto.event<EVENT_ID3>
// CHECK-SAME: pto.kernel_kind = #pto.kernel_kind<cube>, pto.tuning = 3
func.func private @attributes() attributes {
  a = #pto<round_mode CAST_RINT>, b = #pto<round_mode CAST_FLOOR>, c = #pto<saturation_mode ON>,
  d = #pto.sync_op_type<TLOAD>, e = #pto.pipe_event_type<TVEC>, f = #pto.layout<mx_a_zz>,
  g = #pto.event<EVENT_ID03>, pto.kernel_kind = #pto.kernel_kind<cube>, pto.tuning = 3}
