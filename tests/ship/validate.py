"""Usage: validate.py FILE...

Holds each .json file to assets/export.schema.json, and each line of a .jsonl file to its
kernel_row. Prints the first fault of each file, and then how many files were valid.
"""
import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator as Validator

SCHEMA = json.loads(Path("assets/export.schema.json").read_text(encoding="utf-8"))
EXPORT = Validator(SCHEMA)
ROW = Validator({"$defs": SCHEMA["$defs"], "$ref": "#/$defs/kernel_row"})


def without_repeats(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return dict(pairs)


def first_fault(path):
    try:
        text = path.read_bytes().decode("utf-8")
        is_rows = path.suffix == ".jsonl"
        for part in text.splitlines() if is_rows else [text]:
            document = json.loads(part, object_pairs_hook=without_repeats)
            for error in (ROW if is_rows else EXPORT).iter_errors(document):
                return f"{'/'.join(map(str, error.absolute_path))}: {error.message[-200:]}"
    except ValueError as error:
        return str(error)
    return None


def main():
    Validator.check_schema(SCHEMA)
    faults = {name: first_fault(Path(name)) for name in sys.argv[1:]}
    for name, fault in faults.items():
        if fault:
            print(f"{name}: {ascii(fault)}")
    print(f"{list(faults.values()).count(None)} of {len(faults)} valid")


main()
