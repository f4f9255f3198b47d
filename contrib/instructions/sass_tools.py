"""What the scripts that run nvdisasm share."""
import os
import re
import subprocess
import tempfile

TARGETS = "sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_88 sm_89 sm_90a sm_100a sm_103a sm_110a sm_120a sm_121a".split()
LINE = re.compile(r"^\s+/\*([0-9a-f]{4,})\*/\s+(.*?)\s*;", re.M)


def number_of(target):
    return int(re.sub(r"\D", "", target))


def nvdisasm(target, *arguments):
    """CUDA 13 has dropped sm_70 and sm_72, and renamed sm_101."""
    is_old = number_of(target) in (70, 72, 101)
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
