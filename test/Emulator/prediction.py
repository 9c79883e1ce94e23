# RUN: %python %s %source
"""Small launches whose traffic and predicted time can be worked out on paper."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import assembly
import harness
from harness import ToolError

SOURCE = Path(sys.argv.pop(1))
KIB = 1024
# A chip with no cost but a latency of 1,200 cycles.
IDEAL = {
    **dict.fromkeys(["launch_ns", "last_level_delay_ns", "hbm_delay_ns", "clock_droop"], 1e-6),
    **dict.fromkeys(["l2_gb_per_s", "last_level_gb_per_s", "atomic_gb_per_s"], 1e9),
    **dict.fromkeys(["read_efficiency", "write_efficiency"], 1e6),
    "l2_latency_ns": 500,
    "queue_delay_ns": 0.01,
}
LOAD = "global_load_dwordx4 v[4:7], v3, s[4:5]"
STORE = "global_store_dwordx4 v3, v[4:7], s[4:5]"
MFMA = "v_mfma_f32_32x32x16_bf16 a[0:15], v[4:7], v[4:7], a[0:15];"
OWN, SAME = "s_mov_b32 s12, s2", "s_mov_b32 s12, 0"


def loop(trips, body, counter="s20"):
    label = counter[1:]
    step = f"s_sub_u32 {counter}, {counter}, 1; s_cbranch_scc0 {label}b;"
    return f"s_mov_b32 {counter}, {trips - 1}; {label}: {body}; {step}"


def stream(size, piece=OWN, passes=1, access=LOAD):
    """Four waves go over piece number s12 of x, 4 KiB at a time."""
    once = "v_add_u32 v3, s12, v2;" + loop(size // 4096, f"{access}; v_add_u32 v3, 4096, v3")
    return f"{piece}; s_mul_i32 s12, s12, {size};" + loop(passes, once, "s21")


class Predicting(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write_launch(self, body, grid=256, size=4096, name="k", chip="gfx950", lds=40_000):
        """With the default LDS and its dynamic part, a compute unit holds one workgroup."""
        assembly.assemble(assembly.SETUP + body, self.folder / f"{name}.hsaco", chip, lds)
        args = [dict(kind="buffer", type="u8", shape=[n]) for n in (size, 4096)]
        launch = dict(code_object=f"{name}.hsaco", grid=[grid, 1, 1], workgroup=[256, 1, 1])
        file = self.folder / f"{name}.json"
        file.write_text(json.dumps(launch | dict(args=args, dynamic_lds_bytes=lds // 2 + lds)))
        return file

    def predict(self, body, grid=256, size=4096, lds=40_000, **parameters):
        model = self.folder / "model.json"
        model.write_text(json.dumps(IDEAL | parameters))
        file = self.write_launch(body, grid, size, lds=lds)
        flags = ["--predict", f"--chip-model={model}", "--counters=-"]
        return json.loads(harness.tool("pto-run", file, *flags).stdout)

    def takes(self, nanoseconds, bound, counters):
        time = 1000 * counters["predicted_microseconds"]
        self.assertAlmostEqual(time, nanoseconds, delta=0.03 * nanoseconds)
        self.assertEqual(counters["bound"], bound)


class Caches(Predicting):
    def moves(self, kibibytes, *arguments):
        details = self.predict(*arguments)["details"]
        got = [details[f"{level}_bytes"] / KIB for level in ("l2", "last_level", "hbm")]
        for value, expected in zip(got, kibibytes):
            self.assertAlmostEqual(value, expected, msg=got)

    def test_private_data_comes_from_hbm(self):
        self.moves([64, 64, 64], stream(64 * KIB), 256, 256 * 64 * KIB)

    def test_shared_data_is_fetched_once_for_each_xcd(self):
        self.moves([64, 64 / 32, 64 / 256], stream(64 * KIB, SAME), 256, 64 * KIB)

    def test_neighbours_are_on_different_xcds(self):
        self.moves([64, 2, 2], stream(64 * KIB, "s_and_b32 s12, s2, 7"), 256, 8 * 64 * KIB)
        self.moves([64, 64, 8], stream(64 * KIB, "s_lshr_b32 s12, s2, 3"), 256, 32 * 64 * KIB)

    def test_a_second_pass_hits_where_the_first_fits(self):
        self.moves([16, 16, 16], stream(16 * KIB, passes=4), 256, 256 * 16 * KIB)
        self.moves([128, 64, 64], stream(64 * KIB, passes=2), 256, 256 * 64 * KIB)

    def test_a_second_round_hits_where_the_first_fits(self):
        again = "s_and_b32 s12, s2, 255"
        self.moves([64, 32, 32], stream(64 * KIB, again), 512, 256 * 64 * KIB)
        self.moves([512, 512, 256], stream(512 * KIB, again), 512, 256 * 512 * KIB)
        # Half of these 512 MiB stay in the last level.
        self.moves([2048, 2048, 1536], stream(2048 * KIB, again), 512, 256 * 2048 * KIB)


class Times(Predicting):
    def test_launch(self):
        self.takes(5000, "the launch", self.predict("", launch_ns=5000))

    def test_rounds(self):
        # 148 cycles a trip, at 2.4 GHz.
        body, once = loop(1000, "s_nop 15; s_nop 15"), 148_000 / 2.4
        self.takes(once, "instruction issue", self.predict(body))
        self.takes(2 * once, "instruction issue", self.predict(body, grid=257))
        self.takes(once, "instruction issue", self.predict(body, grid=512, lds=30_000))

    def test_latency_of_each_level(self):
        def chase(piece):
            return stream(256 * KIB, piece, access=f"{LOAD}; s_waitcnt vmcnt(0)")

        delays = dict(l2_latency_ns=1000, last_level_delay_ns=320, hbm_delay_ns=512)
        own = self.predict(chase(OWN), 256, 256 * 256 * KIB, **delays)
        self.takes(64 * 1832, "memory latency", own)
        shared = self.predict(chase(SAME), 256, 256 * KIB, **delays)
        self.takes(64 * (1000 + 320 / 32 + 512 / 256), "memory latency", shared)

    def test_bandwidth_of_each_level(self):
        total = 256 * 1024 * KIB
        launch = stream(1024 * KIB), 256, total
        self.takes(total / 2000, "L2 bandwidth", self.predict(*launch, l2_gb_per_s=2000))
        slow = self.predict(*launch, last_level_gb_per_s=1000)
        self.takes(total / 1000, "last-level bandwidth", slow)
        slow = self.predict(*launch, read_efficiency=0.5)
        self.takes(total / 4000, "HBM bandwidth", slow)
        self.assertAlmostEqual(slow["memory_roof_share"], 0.5, delta=0.01)

    def test_stores_and_atomics(self):
        total = 256 * 64 * KIB
        stores = self.predict(stream(64 * KIB, access=STORE), 256, total, write_efficiency=0.01)
        self.takes(total / 80, "HBM bandwidth", stores)
        body = stream(64 * KIB, access="global_atomic_add v3, v4, s[4:5]")
        self.takes(total / 4 / 10, "atomics", self.predict(body, 256, total, atomic_gb_per_s=10))

    def test_the_clock_falls_as_the_matrix_pipes_fill(self):
        body, peak = loop(200, MFMA * 8), 200 * 8 * 32 / 2.4
        self.takes(peak, "the matrix pipes", self.predict(body))
        # The share s of the peak solves s (1 + 2 s) = 1, and on a quarter of the chip
        # s (1 + 2 s / 4) = 1.
        full = self.predict(body, clock_droop=2)
        self.takes(2 * peak, "the matrix pipes", full)
        self.assertAlmostEqual(full["matrix_roof_share"], 0.5, delta=0.01)
        self.takes(peak / (3**0.5 - 1), "the matrix pipes", self.predict(body, 64, clock_droop=2))

    def test_trip_counts_from_memory(self):
        """All that is loaded is 0, so the loop has 1,000 trips."""
        load = "global_load_dword v4, v1, s[4:5]; s_waitcnt 0;"
        exchange = "ds_write_b32 v1, v4; ds_read_b32 v4, v1; s_waitcnt 0;"
        count = "v_readfirstlane_b32 s20, v4; s_add_u32 s20, s20, 999;"
        body = "1: s_nop 15; s_nop 15; s_sub_u32 s20, s20, 1; s_cbranch_scc0 1b"
        for start in (load, load + exchange):
            self.takes(148_000 / 2.4, "instruction issue", self.predict(start + count + body))

    def test_no_workgroup_waits_for_another(self):
        read = "1: s_load_dword s12, s[4:5], 0 glc; s_waitcnt 0; s_cmp_eq_u32 s12, 0;"
        for poll in ("s_cbranch_scc1 1b;", "s_cbranch_scc0 2f; s_branch 1b; 2:"):
            counters = self.predict(read + poll + loop(1000, "s_nop 15; s_nop 15"))
            self.takes(148_000 / 2.4, "instruction issue", counters)


class Tool(Predicting):
    def test_sampled_cycles_are_those_of_a_run(self):
        for example, arguments in [
            (
                "bf16_gemm_bias_relu",
                "128x512xbf16 128x512xbf16 128xf32 128x128xbf16 128 128 512 128",
            ),
            ("flash_attention", "128x64xf16 256x64xf16 256x64xf16 128x64xf16 64 256 0.25"),
        ]:
            flags = [f"--arg={'zeros:' * ('x' in word)}{word}" for word in arguments.split()]
            command = ["pto-run", SOURCE / f"examples/{example}.mlir", *flags, "--counters=-"]
            run = json.loads(harness.tool(*command).stdout)
            predicted = json.loads(harness.tool(*command, "--predict").stdout)
            self.assertEqual(predicted["details"]["rounds"][1]["cycles"][1], run["modelled_cycles"])
            self.assertEqual(predicted["calibrated"], "gemm" in example)

    def test_summary(self):
        def summarize(body, **options):
            return harness.tool("pto-run", self.write_launch(body, **options), "--predict").stdout

        self.assertRegex(
            summarize(loop(200, MFMA * 8)),
            r"^k: predicted to take [\d.]+ us on gfx950, bound by the matrix pipes; \d+% of the "
            r"matrix roof, 0% of the memory roof\n$",
        )
        self.assertRegex(summarize("", chip="gfx942", lds=0), "uncalibrated: .* from gfx950")
        self.assertRegex(summarize(""), "uncalibrated: only GEMMs")

    def test_refusals(self):
        with self.assertRaisesRegex(ToolError, "offset 4096 of argument 0.*emu-out-of-bounds"):
            self.predict(stream(8 * KIB, SAME))
        with self.assertRaisesRegex(ToolError, "no parameter 'speed'; it has launch_ns, "):
            self.predict("", speed=1)
        with self.assertRaisesRegex(ToolError, "'launch_ns' must be from"):
            self.predict("", launch_ns=-1)
        with self.assertRaisesRegex(ToolError, "model.json: expected number at .*launch_ns"):
            self.predict("", launch_ns="1")
        with self.assertRaisesRegex(ToolError, "emu-step-limit"):
            self.predict("1: s_branch 1b")
        with self.assertRaisesRegex(ToolError, "--save cannot be used with --predict"):
            harness.tool("pto-run", self.write_launch(""), "--predict", "--save=0:x.npy")

    def test_fitting_finds_the_chip_that_made_a_table(self):
        chip, table = dict(launch_ns=4000, clock_droop=0.3), ["launch,microseconds"]
        model = self.folder / "model.json"
        model.write_text(json.dumps(chip))
        bodies = [loop(trips, MFMA * 8) for trips in (1, 30, 1000)] + [stream(4096, SAME)]
        for number, body in enumerate(bodies):
            file = self.write_launch(body, name=f"k{number}")
            done = harness.tool(
                "pto-run", file, "--predict", f"--chip-model={model}", "--counters=-"
            )
            table += [f"{file.name},{json.loads(done.stdout)['predicted_microseconds']}"] * 50
        (self.folder / "times.csv").write_text("\n".join(table))
        script = SOURCE / "benchmark/calibration/fit.py"
        outputs = [f"--output={model}", f"--plot={self.folder / 'plot.svg'}"]
        subprocess.run(
            [sys.executable, "-B", script, self.folder / "times.csv", *outputs], check=True
        )
        fitted = json.loads(model.read_text())
        for name, value in chip.items():
            self.assertAlmostEqual(fitted[name], value, delta=0.1 * value)


unittest.main()
