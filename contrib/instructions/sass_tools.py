"""What the scripts that run nvdisasm share."""
import hashlib
import os
import pickle
import re
import subprocess
import tempfile
import zlib
from pathlib import Path

PICK = os.environ.get("PICK", "build/pick")
TARGETS = "sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_88 sm_89 sm_90a sm_100a sm_103a sm_110a sm_120a sm_121a".split()
LINE = re.compile(r"^\s+/\*([0-9a-f]{4,})\*/\s+(.*?)\s*;", re.M)


def number_of(target):
    return int(re.sub(r"\D", "", target))


def nvdisasm(target, *arguments, is_old=False):
    """CUDA 13 has dropped sm_70 and sm_72, and renamed sm_101."""
    is_old |= number_of(target) in (70, 72, 101)
    tool = os.environ.get("NVDISASM_12" if is_old else "NVDISASM", "nvdisasm")
    return subprocess.run([tool, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def disassembly(target, code):
    """The text of each instruction in bare machine code, by its offset."""
    number = number_of(target)
    with tempfile.NamedTemporaryFile() as file:
        file.write(code)
        file.flush()
        listing = nvdisasm(target, "--no-dataflow", "--binary", f"SM{number}{'a' * (number >= 90)}", file.name)
    return {int(offset, 16): text for offset, text in LINE.findall(listing)}


def cached(folder, key, work):
    """nvdisasm is slow, and its answer for the same bytes does not change."""
    if not folder:
        return work()
    path = Path(folder, hashlib.sha256(key).hexdigest())
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(zlib.compress(pickle.dumps(work()), 1))
    return pickle.loads(zlib.decompress(path.read_bytes()))
