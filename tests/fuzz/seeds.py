"""Writes the first inputs of each fuzz target: seeds.py FOLDER."""
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
import trace_files as t  # noqa: E402

TINY = t.tiny()[:600] + t.tiny()[-900:]  # without most of its loop
WARPS = [t.warp(0x100, range(8, 2056, 64)), t.warp(0x110, [8, 0] * 16, is_store=True, line=1),
         t.warp(0, [0] * 32, cta=-1)]
LATER = [(t.MARKER, t.TIMESTAMP, 5), *t.loads(0x1000, range(4))]

SEEDS = {
    "drmemtrace": [TINY, t.drmemtrace(t.EVERY_RECORD),
                   t.drmemtrace(t.EVERY_RECORD, flags=0x20, layout="<HHI")],
    "pin": [t.records(t.loads(0x1000, range(0, 200, 7))), t.records(t.EVERY_RECORD)],
    "nvbit": [t.nvbit(WARPS)],
    "lackey": [t.LACKEY.encode()],
    "ips": [b"# list\n0x401000\r\n401004\n" * 20],
    "folder": [b"NEXT-THREAD!".join(t.drmemtrace([*t.EVERY_RECORD, *LATER], tid=tid, pid=tid // 2)
                                    for tid in range(3))],
}
SEEDS["auto"] = [*(seeds[0] for seeds in SEEDS.values()),
                 *(pack(TINY) for pack in t.PACKERS.values())]
SEEDS["machine"] = [(Path(__file__).parents[1] / "samples" / "machine.yml").read_bytes()]
BYFL = (Path(__file__).parents[1] / "samples" / "byfl" / "sample.byfl").read_bytes()
SEEDS["byfl"] = [b"BYFLBIN" + BYFL[BYFL.index(b"\2\0\x15Private cache summary"):],
                 b"BYFLBIN\1\0\1t\3\0\1b\2\0\1B\0\1\1\0\2\xff\0\0\2\0\1T\0\0"]
SEEDS["unit"] = [(Path(__file__).parents[1] / "samples" / "small.unit").read_bytes()]
SEEDS["bitcode"] = [bytes.fromhex("4243c0de3514000005000000620c30244a59be66ddfbb5bf0b51804c0100")]

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_bytes(seed)
