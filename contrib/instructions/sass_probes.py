"""Makes kernels of the lines of probes.txt, and compiles them.

An instruction has another form for each kind of operand: a register, an immediate, a constant or a
uniform register, perhaps negated. So each probe is compiled several times, with sources drawn by
seeded chance. Many probes share a kernel, which is quicker and spreads them over the registers.
"""
import random
import re
import subprocess
import sys
from pathlib import Path

PROBES_FOR_A_LINE, REGISTERS_FOR_A_KERNEL, TILE_STEP = 32, 200, 100
TYPES = {"h": "b16", "r": "b32", "l": "b64", "q": "b128", "f": "f32", "d": "f64", "p": "pred"}
TYPE = re.compile(r"(?<=\.)(?:[bsuf]\d+|[bt]f\d+|u?e\dm\d)(?:x\d)?\b")
# What the rest of a kernel must agree on, and what it cannot be mixed with.
APART = re.compile(r"cta_group::\d|wgmma|setmaxnreg|alloca|call|brx|exit|trap;|shfl|bar(?:rier)?\.")


def alternatives(line):
    """A brace without a bar of its own is PTX's."""
    if "%N" in line:
        return [each for n in range(8, 257, 8) for each in alternatives(line.replace("%N", str(n)).replace(":N", f":{n // 2}").replace(":H", f":{n // 4}"))]
    opened = []
    for index, letter in enumerate(line):
        if letter == "{":
            opened.append([index])
        elif letter == "|" and opened:
            opened[-1].append(index)
        elif letter == "}" and len(cuts := opened.pop() + [index]) > 2:
            parts = [line[start + 1 : end] for start, end in zip(cuts, cuts[1:])]
            return list(dict.fromkeys(each for part in parts for each in alternatives(line[: cuts[0]] + part + line[index + 1 :])))
    return [line]


def bits_of(kind):
    size, lanes = re.search(r"(\d+)(?:x(\d))?$", kind).groups("1")
    if "m" in kind:
        size = 4 if kind.startswith("e2m1") else 8
    return int(size) * int(lanes)


def spelt_out(statement):
    """Without %x, %y and runs."""
    mnemonic = statement.split()[0] if statement.split() else ""
    kinds, lanes = TYPE.findall(mnemonic), re.search(r"\.v(\d)", mnemonic)

    def typed(match):
        kind = kinds[-1 if match[1] == "x" else -2]
        bits = bits_of(kind)
        letter = {"f32": "f", "f64": "d"}.get(kind) or {8: "c" if "m" in kind else "h", 16: "h", 32: "r", 64: "l", 128: "q"}[bits]
        return f"%{letter}{match[2]}" + (f":{lanes[1]}" if lanes else "")

    def run(match):
        return "{" + ", ".join(f"%{match[1]}{int(match[2]) + i}" for i in range(int(match[3]))) + "}"

    return re.sub(r"%(\w)(\d+):(\d+)", run, re.sub(r"%([xy])(\d+)", typed, statement))


def tile_of(product, chance):
    """Several products, which share some of their factors, as in a real kernel."""
    copies = [product]
    for shift in range(TILE_STEP, 4 * TILE_STEP, TILE_STEP):
        runs = re.split(r"(?<=%[rd])(\d+)", product)
        runs[1::2] = [str(int(each) + shift * (each == "0" or chance.random() < 0.4)) for each in runs[1::2]]
        copies.append("".join(runs))
    return " ".join(copies)


class Probe:
    """The PTX before, at and after one probe, each on one line, so that an error names it."""

    def __init__(self, number, line, text, chance, sources):
        self.line, self.chance, self.sources = line, chance, sources
        self.before, self.after, self.registers = [], [], 0
        if text.startswith("mma") and chance.random() < 0.5:
            text = tile_of(text, chance)
        text = ";".join(map(spelt_out, text.split(";")))
        self.kind = "".join(APART.findall(text)[:1])
        self.text = text
        self.zeros = chance.choice([range(0), range(0), range(4, 8), range(8, 12), range(12, 20)])  # as a sum starts
        text = re.sub(r"%n\b", lambda _: str(chance.randrange(32)), text)
        text = re.sub(r"%([hrlqfdpc]\d+|[ugab])\b", rf"%\1_{number}", text)
        for name in dict.fromkeys(re.findall(r"%\w+_\d+\b", text)):
            if name[1] in "ab":
                text = text.replace(f"[{name}]", f"[{name}+{self.address(name)}]")
            elif name[1] in "ug":
                kind = "b32" if name[1] == "u" else "b64"
                self.before.append(f".reg .{kind} {name}; ld.param.{kind} {name}, [values+{self.offset(1 << 11)}];")
            elif name.endswith(f"_{number}"):
                self.register(name, is_alone=f"{name}, %" not in text or "{" not in text)
        if text.count(";") == 1 and not re.match("@|wgmma", text) and chance.random() < 0.25:
            self.register(guard := f"%p99_{number}", True)
            text = f"@{chance.choice(['', '!'])}{guard} {text}"
        if self.kind == "wgmma":
            text = f"wgmma.fence.sync.aligned; {text * chance.choice([1, 2])} wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned {chance.choice([0, 0, 1, 2, 7])};"
        self.parts = " ".join(self.before), "{ " + text + " }", " ".join(self.after)

    def offset(self, limit):
        return self.chance.randrange(limit) & -32

    def start(self, name, bits, source):
        kind = f"b{bits}"
        if source == "memory":
            return f"ld.volatile.global.{kind} {name}, [%at+{self.offset(1 << 12)}];"
        if source == "zero":
            return f"mov.{kind} {name}, 0;"
        if source == "number":
            value = self.chance.choice([0, 1, -1 % 2**bits, 1 << self.chance.randrange(bits), *[self.chance.getrandbits(bits)] * 4])
            return f"mov.{kind} {name}, {value & -1 << 32 if bits == 64 and self.chance.random() < 0.5 else value};"
        load = f"ld.param.{kind} {name}, [values+{self.offset(1 << 11)}];"
        return load if source == "parameter" else f"{load} add.s{bits} {name}, {name}, %block{bits};"

    def address(self, name):
        """Returns its offset."""
        bits, form = 64 if name[1] == "a" else 32, self.chance.randrange(4)
        self.registers += 2
        self.before.append(f".reg .b{bits} {name}, {name}i; .reg .b32 {name}w;")
        source = self.chance.choice(self.sources)
        self.before.append(self.start(name, bits, "zero" if source == "number" else source))
        if form == 0 and "memory" in self.sources:
            scale = f"mul.{'wide' if bits == 64 else 'lo'}.u32 {name}i, {name}w, {self.chance.choice([1, 1, 4, 8, 16])};"
            self.before.append(f"{self.start(name + 'w', 32, 'memory')} {scale} add.s{bits} {name}, {name}, {name}i;")
        return self.chance.choice([0, self.offset(1 << 10), self.offset(1 << 16), self.offset(1 << 23), -self.offset(1 << 12)])

    def register(self, name, is_alone):
        chance, letter, place = self.chance, name[1], f"[%at+{self.offset(1 << 12)}]"
        source = chance.choice(self.sources) if is_alone else "memory" if "memory" in self.sources else "uniform"
        if not is_alone and int(re.search(r"\d+", name)[0]) % TILE_STEP in self.zeros:
            source = "zero"
        self.registers += {"l": 2, "d": 2, "q": 4, "p": 8}.get(letter, 1)
        if letter == "p":
            self.before.append(f".reg .pred {name}; .reg .b32 {name}w; {self.start(name + 'w', 32, source)} setp.gt.s32 {name}, {name}w, 9;")
            self.after.append(f"@{name} st.volatile.global.b32 {place}, %lane32;")
            return
        if letter in "qc":
            kind = "b128" if letter == "q" else "b8"
            self.before.append(f".reg .{kind} {name}; ld.global.{kind} {name}, {place};")
            self.after.append(f"st.global.{kind} {place}, {name};")
            return
        bits = bits_of(TYPES[letter])
        self.before.append(f".reg .b{bits} {name}; {self.start(name, bits, source)}")
        kinds = TYPE.findall(self.text.split()[0])
        if is_alone and len(self.sources) > 1 and kinds and bits_of(kinds[-1]) == bits and re.fullmatch(r"s32|s64|f32|f64|b?f16(x2)?", kinds[-1]):
            if bits == 16 and chance.random() < 0.4:
                self.before.append(f".reg .b32 {name}w; {self.start(name + 'w', 32, source)} mov.b32 {{_, {name}}}, {name}w;")
            if "x2" in kinds[-1] and chance.random() < 0.3:
                self.before.append(f".reg .b16 {name}h<2>; mov.b32 {{{name}h0, {name}h1}}, {name}; mov.b32 {name}, {{{name}h{chance.randrange(2)}, {name}h{chance.randrange(2)}}};")
            for change in chance.choice([[], [], [], ["neg"], ["abs"], ["abs", "neg"]]):
                self.before.append(f"{change}.{kinds[-1]} {name}, {name};")
        # A uniform result stays in its register file only if what uses it can read it there.
        if "memory" not in self.sources:
            self.after.append(f"xor.b{bits} {name}, {name}, %lane{bits};")
        self.after.append(f"st.volatile.global.b{bits} {place}, {name};")


def probes_for(seed, pattern):
    chance, probes = random.Random(seed), []
    mixes = [["memory"], ["parameter", "uniform", "uniform", "number"], *[["memory"] * 4 + ["parameter", "uniform", "number"]] * 3]
    for line in Path(__file__).with_name("probes.txt").read_text().splitlines():
        texts = alternatives(line) if re.match("[^#]", line) and re.search(pattern, line) else []
        for text in texts:
            for _ in range(max(1, PROBES_FOR_A_LINE // len(texts))):
                probes.append(Probe(len(probes), line, text, chance, chance.choice(mixes)))
    chance.shuffle(probes)
    return sorted(probes, key=lambda probe: probe.kind)


def module_of(probes, version, target):
    """Its lines, each with the probe that it is part of."""
    groups = []
    for probe in probes:
        last = groups[-1] if groups else []
        if not last or last[0].kind != probe.kind or probe.kind == "setmaxnreg" or sum(each.registers + 2 for each in last + [probe]) > REGISTERS_FOR_A_KERNEL:
            groups.append([])
        groups[-1].append(probe)
    lines = [(f".version {version} .target {target} .address_size 64", None)]
    lines += [(".visible .func (.param .b32 out) twice(.param .b32 in) { .reg .b32 v; ld.param.b32 v, [in]; add.u32 v, v, v; st.param.b32 [out], v; }", None)]
    for number, group in enumerate(groups):
        limit = f".maxnreg {24 if '.inc' in group[0].text else 255}" if group[0].kind == "setmaxnreg" else ""
        lines += [(f".entry k{number}(.param .align 32 .b8 values[2048]) {limit} {{ .reg .b16 %lane16, %block16; .reg .b32 %lane32, %block32;"
                   " .reg .b64 %at, %lane64, %block64; mov.u32 %lane32, %tid.x; mov.u32 %block32, %ctaid.x; cvt.u16.u32 %lane16, %lane32;"
                   " cvt.u64.u32 %lane64, %lane32; cvt.u16.u32 %block16, %block32; cvt.u64.u32 %block64, %block32;"
                   " ld.param.u64 %at, [values]; mad.wide.u32 %at, %lane32, 4096, %at;", None)]
        lines += [(probe.parts[part], probe) for part in range(3) for probe in group] + [("}", None)]
    return lines


def compile_probes(ptxas, version, target, probes, folder, flags=()):
    """Writes cubins to the folder, and returns the probes that they hold."""
    source = Path(folder, "probes.ptx")
    while probes:
        lines = module_of(probes, version, target)
        source.write_text("\n".join(text for text, _ in lines))
        cubin = Path(folder, f"{len(list(Path(folder).iterdir()))}.cubin")
        done = subprocess.run([ptxas, f"-arch={target}", *flags, source, "-o", cubin], capture_output=True, text=True)
        source.unlink()
        if not done.returncode:
            return probes
        refused = {lines[int(line) - 1][1] for line in re.findall(r"line (\d+); (?:error|fatal)", done.stderr)} - {None}
        if not refused:
            break
        probes = [probe for probe in probes if probe not in refused]
    if len(probes) < 2:
        sys.stderr.writelines(f"{target}: {probe.text}: {done.stderr}" for probe in probes)
        return []
    halves = probes[: len(probes) // 2], probes[len(probes) // 2 :]
    return [probe for half in halves for probe in compile_probes(ptxas, version, target, half, folder, flags)]
