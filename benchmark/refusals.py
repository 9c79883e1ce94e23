#!/usr/bin/python3
"""Measures how long the tools take to refuse what is past a limit, within 2 GiB of addresses.

Usage: benchmark/refusals.py [BIN_FOLDER]
"""

import os
import resource
import tempfile

from scaling import ROW, WINDOWS, measure, write_kernel

ADD = "  pto.tadd ins(%sum, %sum : !tile, !tile) outs(%sum : !tile)\n"
TAKEN = "  %on = arith.cmpi sgt, %rows, %c0 : index\n"
STORE = "  pto.tstore ins(%sum : !tile) outs(%z0 : !window)\n"
WINDOW = (ROW + WINDOWS).format(i=0, row=0)
ENDLESS = f"""{WINDOW}{TAKEN}
  scf.while : () -> () {{
    scf.condition(%on)
  }} do {{
  {ADD}{STORE}
    scf.yield
  }}
"""
COUNTING = f"""{WINDOW}
  %end = arith.constant {2**62} : index
  scf.for %i = %c0 to %end step %c1 {{
  {ADD}
  }}
{STORE}"""
HUGE = "!pto.tile_buf<vec, 65536x65536xf32>"
LARGE = "!pto.tile_buf<vec, 256x256xf32>"
UNROLLED = f"  %l = pto.alloc_tile : {LARGE}\n" + "".join(
    f"  %v{i} = pto.partition_view %zs, offsets = [%c0, %c0], sizes = [%rows, %rows]"
    f" : !view -> !pto.partition_tensor_view<256x256xf32>\n"
    f"  pto.texp ins(%l : {LARGE}) outs(%l : {LARGE})\n"
    f"  pto.tstore ins(%l : {LARGE}) outs(%v{i} : !pto.partition_tensor_view<256x256xf32>)\n"
    for i in range(3000)
)

COMPILE = ["pto-compile", "--sync=ignore", "-o", "kernel.hsaco"]
RUN = ["pto-run", "--sync=ignore", *["--arg=zeros:16x64xf32"] * 2, "--arg=16"]
JOBS = {
    "100,000 nested branches": (COMPILE, TAKEN + "scf.if %on {\n" * 100_000 + "}\n" * 100_000),
    "A file of 65 MiB": (COMPILE, " " * (65 << 20)),
    "A tile of 2^32 elements": (COMPILE, f"%l = pto.alloc_tile : {HUGE}\n"),
    "100,001 ops": (COMPILE, ADD * 100_001),
    "Too much unrolled code": (COMPILE, UNROLLED),
    "An endless loop on the emulator": (RUN, ENDLESS),
    "An endless loop on the simulator": ([*RUN, "--device=sim"], ENDLESS),
    "2^62 short trips on the emulator": (RUN, COUNTING),
    "2^62 short trips on the simulator": ([*RUN, "--device=sim"], COUNTING),
}


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    print("| Input | CPU s |")
    print("|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, (command, body) in JOBS.items():
            command = [*command, write_kernel(body)]
            seconds, _ = min(measure(command, rb"limit|more than") for _ in range(3))
            print(f"| {name} | {seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
