"""Usage: released.py record GPUDIG RECORD
       released.py check GPUDIG RECORD [STEP]

`record` stores what a released gpudig answers to every command on the fixtures. `check` asks a later
one the same, or only each STEPth command, and prints each answer that differs by more than
assets/docs/json.md allows: one line for each input, key, and old and new value.
"""
import csv
import gzip
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
from kept import broken_promises, by_id  # noqa: E402

TESTS = Path(__file__).resolve().parent.parent
SOURCES = {".c", ".cl", ".comp", ".cu", ".frag", ".h", ".hip", ".py", ".s", ".sh"}

ON_EVERY_FILE = [
    "export {}",
    "summary {} --format json",
    "tree {} --all --format jsonl",
    "kernels {} --functions --format csv",
    "size {} --format csv",
    "size {} --by duplicate --format jsonl",
    "compat {} --format csv",
    "compat {} --gpu sm_90 --format jsonl",
    "compat {} --gpu gfx90a --format jsonl",
    "check {} --require 'registers < 30' --gpu sm_86 --format csv",
    "diff {} nvidia/demo.so --format jsonl",
    "support {} --format jsonl",
    "support {} --gpu H100 --gpu gfx942 --format csv",
    "mix {} --format csv",
    "kernels {} --columns id,instructions,tensor_ops,fp64_ops,widest_load,loops,loop_spills,uses,stub --format csv",
]
SOME_FILES = ["nvidia/demo.so", "amd/demo.o", "spirv/demo.spv", "code"]
ON_SOME_FILES = [
    "{}",
    "summary {}",
    "tree {}",
    "kernels {}",
    "kernels {} --by family",
    "size {}",
    "size {} --by kernel",
    "compat {}",
    "compat {} --gpu H100",
    "check {} --require 'spills == 0' --gpu gfx1100",
    "export {} --all --depth 2",
    "kernels {} --format json --no-scan -j 1 --memory 1K",
    "kernels {} --by family --format jsonl",
    "kernels {} --where 'registers > 16' --sort -registers,name --columns id,name --limit 3 --format csv",
    "size {} --by object --format jsonl",
    "size {} --by family --format jsonl",
    "size {} --by kernel --format jsonl",
    "size {} --where 'stored_bytes > 4000'",
    "tree {} --depth 1 --format csv",
    "summary {} --max-object 1K --format csv",
    "extract {} --node /",
]
OTHERS = """\
--version
diff nvidia/spill-before.cubin nvidia/spill-after.cubin
diff nvidia/spill-before.cubin nvidia/spill-after.cubin --where 'new_spills > 999' --format csv
diff nvidia/demo.fatbin nvidia/demo-lz4.fatbin --functions --format json
diff nvidia/demo.so nvidia/demo.so
kernels nvidia/demo.so --family demo::gemm
kernels nvidia/demo.so --kind ptx --target sm_100 --format csv
kernels nvidia/demo.so --target sm_75
kernels nvidia/demo.so amd/demo.o --format jsonl
kernels nvidia/tiny.fatbin --node /o10 --format csv
size nvidia/demo.so --family demo::gemm --format csv
size nvidia/demo.so nvidia/demo.o --by duplicate
check nvidia/demo.so --require 'stack_bytes < 9999' --where 'registers > 8'
extract nvidia/tiny.fatbin --node /o10
extract nvidia/tiny.fatbin --node /o10 --stored
extract nvidia/tiny.fatbin --node /o10/k310 -o -
export nvidia/tiny.fatbin --node /o10/k310
mix code/blur.cubin --by loop --format csv
mix code/blur.co --by line --format csv
mix code/blur.co --by opcode --format csv
diff code/blur.cubin code/blur-fixed.cubin --by family --format csv
diff code/kinds.fatbin --old-target sm_80 --new-target sm_120 --format jsonl
size nvidia/demo.so --by saving --format csv
size packages/demo.conda --by file --format csv
summary packages --by file --format csv
summary missing
kernels nvidia/demo.so --by target
kernels nvidia/demo.so --sort nothing
kernels nvidia/demo.so --where 'registers >'
size nvidia/demo.so --family demo::gemm --by target
check nvidia/demo.so
compat nvidia/demo.so --gpu sm_80 --gpu sm_90
extract nvidia/demo.so
disasm nvidia/tiny.fatbin --node /o10
export nvidia/tiny.fatbin --node /o99
diff nvidia/demo.so
""".splitlines()
COMMANDS = ["", "summary", "tree", "kernels", "export", "extract", "disasm", "size", "compat", "check", "diff"]
COMMANDS += ["support", "mix", "snapshot"]


def lay_out(folder, files):
    """Only the recorded files, so that a fixture added later is in no directory's answer."""
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes((TESTS / "fixtures" / name).read_bytes())


def ask(program, folder, command):
    done = subprocess.run(
        [program, *shlex.split(command)], cwd=folder, env={"LC_ALL": "C", "PATH": "/usr/bin:/bin"}, capture_output=True
    )
    is_binary = command.startswith("extract") and "--help" not in command
    output = hashlib.sha256(done.stdout).hexdigest() if is_binary else done.stdout.decode()
    return {"command": command, "status": done.returncode, "output": output, "complains": bool(done.stderr)}


def record(program, folder):
    paths = sorted((TESTS / "fixtures").glob("*/*"))
    files = [str(path.relative_to(TESTS / "fixtures")) for path in paths if path.suffix not in SOURCES]
    lay_out(folder, files)
    commands = [command.format(name) for name in files for command in ON_EVERY_FILE]
    commands += [command.format(name) for name in SOME_FILES for command in ON_SOME_FILES]
    commands += OTHERS + [f"{command} --help" for command in COMMANDS]
    return {"files": files, "answers": [ask(program, folder, command) for command in commands]}


def rows_of(command, output):
    if "--format csv" in command:
        return [{key: cell or None for key, cell in row.items()} for row in csv.DictReader(output.splitlines())]
    if "--format jsonl" in command:
        return [json.loads(line) for line in output.splitlines()]
    return json.loads(output)


def broken_rows(old, new):
    """Rows may be added anywhere. The old ones keep their order. Each is set against the most alike of the rows with its id or name."""
    key = next((key for key in ("id", "name") if old and key in old[0]), None)
    subjects = {row.get(key) for row in old}
    free, places = dict(enumerate(new)), []
    for row in old:
        same = [i for i in free if free[i].get(key) == row.get(key)]
        added = [i for i in free if free[i].get(key) not in subjects]
        successors = [i for i in added if key == "name" or all(free[i].get(k) == row.get(k) for k in ("name", "kind", "member"))]
        faults = {i: list(broken_promises(row, free[i], "row")) for i in same or successors}
        if not faults:
            yield f"the row of {next(iter(row.values()))} is lost"
            continue
        places.append(min(faults, key=lambda i: len(faults[i])))
        yield from faults[places[-1]]
        del free[places[-1]]
    if places != sorted(places):
        yield "the rows are in another order"


def in_order_of_ids(rows):
    """A diff's rows stand by importance, which the instructions have a say in."""
    return sorted(rows, key=lambda row: [str(row.get(key)) for key in ("old_id", "new_id", "name", "target")])


def broken_output(command, old, new):
    if old == new:
        return
    if "--help" in command:
        lost = set(re.findall(r"--[a-z-]+|gpudig [a-z]+", old)) - set(re.findall(r"--[a-z-]+|gpudig [a-z]+", new))
        yield from (f"the help has lost {word}" for word in sorted(lost))
    elif command == "--version":
        yield from () if re.match(r"gpudig \S+\n", new) else [f"the version is {new!r}"]
    elif not old or not new:
        yield f"the output was {old[:80]!r} and is {new[:80]!r}"
    elif command.startswith("export"):
        yield from broken_promises(by_id(json.loads(old)), by_id(json.loads(new)), "export")
    elif "--format" in command:
        old_keys, new_keys = (text.partition("\n")[0].split(",") for text in (old, new))
        if "--format csv" in command and new_keys[: len(old_keys)] != old_keys:
            yield f"the columns were {old_keys} and are {new_keys}"
        arrange = in_order_of_ids if command.startswith("diff") else list
        yield from broken_rows(arrange(rows_of(command, old)), arrange(rows_of(command, new)))
    elif command.startswith("extract"):  # other texts are for people, and may be reworded
        yield "the bytes differ"


def broken_answer(old, new):
    if old["status"] != new["status"]:
        yield f"the status was {old['status']} and is {new['status']}"
    if old["complains"] and not new["complains"]:
        yield "it no longer says anything on standard error"
    yield from broken_output(old["command"], old["output"], new["output"])


def subject_of(command, fault):
    """A value is the same in every command, and so goes by its input alone."""
    if not fault.startswith(("row ", "export ")):
        return f"{command}: {fault}"
    path = next(word for word in command.split()[1:] if not word.startswith("-"))
    return f"{path}: {re.sub(r'^(row|export root [^ ]+) ', '', fault)}"


def check(program, folder, stored, step):
    lay_out(folder, stored["files"])
    answers = stored["answers"][::step]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pairs = zip(answers, pool.map(lambda old: ask(program, folder, old["command"]), answers))
        return {subject_of(old["command"], fault) for old, new in pairs for fault in broken_answer(old, new)}


if len(sys.argv) not in (4, 5) or sys.argv[1] not in ("record", "check"):
    sys.exit(__doc__)
PROGRAM, RECORD = (Path(name).resolve() for name in sys.argv[2:4])
with tempfile.TemporaryDirectory() as scratch:
    if sys.argv[1] == "record":
        RECORD.write_bytes(gzip.compress(json.dumps(record(PROGRAM, Path(scratch)), indent=0).encode(), mtime=0))
    else:
        STORED = json.loads(gzip.decompress(RECORD.read_bytes()))
        for line in sorted(check(PROGRAM, Path(scratch), STORED, int(sys.argv[4]) if sys.argv[4:] else 1)):
            print(line)
