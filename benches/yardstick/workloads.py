#!/usr/bin/env python3
"""Write a benchmark workload: workloads.py flat|quiet|decision|mixed|population SIZE DIR [SEED]

DIR gets program.ws and, for baseline.c, the same rules as table.bin.
"""

import json
import random
import struct
import sys
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

FIELDS_PER_STATE = 8
POPULATION_RULES = 20
GROUP = 100
QUIET_TICKS = 200
INPUTS, OUTPUTS = 20, 4


@dataclass
class Rule:
    conditions: list[tuple[int, float, int]]  # field, constant, +1 for > or -1 for <
    actions: list[tuple[int, float]]  # field, amount

    def text(self, name: Callable[[int], str], joint: str = " & ") -> str:
        head = joint.join(f"{name(f)} {'>' if sign > 0 else '<'} {c}" for f, c, sign in self.conditions)
        return f"When {head}:\n{actions_text(self.actions, name)}"

    def record(self) -> bytes:
        conditions = (self.conditions + [(0, 0.0, 0)] * 4)[:4]
        actions = (self.actions + [(0, 0.0)] * 2)[:2]
        flat = [value for part in conditions + actions for value in part]
        return struct.pack("<2i" + "iff" * 4 + "if" * 2, len(self.conditions), len(self.actions), *flat)


def actions_text(actions: list[tuple[int, float]], name: Callable[[int], str]) -> str:
    return "".join(f"    {'提升' if d > 0 else '降低'} {name(f)} {abs(d)}\n" for f, d in actions)


def field_name(field: int) -> str:
    return f"区{field // FIELDS_PER_STATE}.量{field % FIELDS_PER_STATE}"


def between(rng: random.Random, low: float, high: float) -> float:
    return round(rng.uniform(low, high), 5)


def regulating_rule(rng: random.Random, target: int, fields: int) -> Rule:
    """Pushes its target back across its own limit, so the world never freezes."""
    sign = rng.choice((1, -1))
    conditions = [(target, between(rng, 0.2, 0.8), sign)]
    conditions += [
        (rng.randrange(fields), between(rng, 0.2, 0.8), rng.choice((1, -1))) for _ in range(rng.randint(1, 3))
    ]
    actions = [(target, -sign * between(rng, 0.01, 0.1))]
    if rng.random() < 0.5:
        actions.append((rng.randrange(fields), rng.choice((1, -1)) * between(rng, 0.01, 0.05)))
    return Rule(conditions, actions)


def guard_rule(rng: random.Random, target: int, fields: int) -> Rule:
    """Fires only when a reading drives its target to an extreme."""
    sign = rng.choice((1, -1))
    limit = between(rng, 0.86, 0.95) if sign > 0 else between(rng, 0.05, 0.14)
    other = (rng.randrange(fields), between(rng, 0.2, 0.8), rng.choice((1, -1)))
    return Rule([(target, limit, sign), other], [(target, -sign * between(rng, 0.01, 0.1))])


def varied_condition(rng: random.Random, fields: int, leaves: int) -> str:
    """A random tree over `leaves` comparisons: thousands of different shapes."""
    if leaves > 1:
        cut = rng.randint(1, leaves - 1)
        joint = rng.choice((" & ", " & ", " 或 "))
        text = joint.join(varied_condition(rng, fields, n) for n in (cut, leaves - cut))
        return f"{'非 ' if rng.random() < 0.1 else ''}({text})"
    a, b, c = field_name(rng.randrange(fields)), field_name(rng.randrange(fields)), between(rng, 0.2, 0.7)
    forms = (
        f"{a} > {c}",
        f"{a} < {c}",
        f"{a} >= {c}",
        f"{a} > {b}",
        f"{a} 在 [{c}, {c + 0.2:.5f}]",
        f"{a} < {b} × {c} + 0.2",
    )
    return rng.choice(forms)


def states_text(values: list[float]) -> str:
    rows = (values[i : i + FIELDS_PER_STATE] for i in range(0, len(values), FIELDS_PER_STATE))
    return "".join(
        f"State 区{n} [{', '.join(f'量{i}={v}' for i, v in enumerate(row))}]\n" for n, row in enumerate(rows)
    )


def write_table(folder: Path, rules: list[Rule], fields: int, instances: int, values: list[float]) -> None:
    header = struct.pack("<3i", len(rules), fields, instances)
    (folder / "table.bin").write_bytes(header + b"".join(r.record() for r in rules) + array("f", values).tobytes())


def write_input(folder: Path, rows: Iterable[dict[str, float]]) -> None:
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (folder / "input.jsonl").write_text(lines, encoding="utf-8")


def write_rule_set(kind: str, size: int, folder: Path, rng: random.Random) -> None:
    fields = max(size // 4, FIELDS_PER_STATE)
    values = [between(rng, 0.15, 0.85) for _ in range(fields)]
    make = guard_rule if kind == "quiet" else regulating_rule
    rules = [make(rng, i % fields, fields) for i in range(size)]
    rng.shuffle(rules)
    if kind == "mixed":
        texts = [
            f"When {varied_condition(rng, fields, rng.randint(1, 5))}:\n{actions_text(r.actions, field_name)}"
            for r in rules
        ]
    else:
        texts = [rule.text(field_name) for rule in rules]
    (folder / "program.ws").write_text(states_text(values) + "".join(texts), encoding="utf-8")
    write_table(folder, rules, fields, 0, values)
    if kind == "quiet":
        per_tick = max(fields // 1000, 1)
        rows = (
            {field_name(rng.randrange(fields)): between(rng, 0, 1) for _ in range(per_tick)} for _ in range(QUIET_TICKS)
        )
        write_input(folder, rows)


def write_decision_table(size: int, folder: Path, rng: random.Random) -> None:
    """Many rules over a few inputs, one of which drifts on each Tick. They are quantities, and so compare sharply."""
    values = [between(rng, 0.3, 0.7) for _ in range(INPUTS + OUTPUTS)]
    rules = [
        Rule(
            [(field, between(rng, 0.2, 0.8), rng.choice((1, -1))) for field in rng.sample(range(INPUTS), 3)],
            [(INPUTS + rng.randrange(OUTPUTS), rng.choice((1, -1)) * between(rng, 0.01, 0.1))],
        )
        for _ in range(size)
    ]
    name = "量{}".format
    text = "".join(f"State {name(f)}{'[-1,2]' * (f < INPUTS)} = {value}\n" for f, value in enumerate(values))
    text += "".join(rule.text(name, " and ") for rule in rules)
    (folder / "program.ws").write_text(text, encoding="utf-8")
    write_table(folder, rules, len(values), 0, values)
    rows = []
    for field in rng.choices(range(INPUTS), k=QUIET_TICKS):
        values[field] += between(rng, -0.01, 0.01)
        rows.append({name(field): values[field]})
    write_input(folder, rows)


def write_population(size: int, folder: Path, rng: random.Random) -> None:
    names = [f"量{i}" for i in range(FIELDS_PER_STATE)]
    rules = [regulating_rule(rng, i % len(names), len(names)) for i in range(POPULATION_RULES)]
    text = f"中域 State 群 ×{size // GROUP} [均值]\n"
    text += f"微域 State 个体 ×{size} 属于 群 [{', '.join(n + '=[0,1]' for n in names)}]\n"
    text += "Link 个体.量0 聚合→ 群.均值\n" + "".join(rule.text(lambda f: f"个体.量{f}") for rule in rules)
    (folder / "program.ws").write_text(text, encoding="utf-8")
    values = [between(rng, 0, 1) for _ in range(size * len(names))]
    write_table(folder, rules, len(names), size, values)


def write(kind: str, size: int, folder: Path, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if kind == "population":
        write_population(size, folder, random.Random(seed))
    elif kind == "decision":
        write_decision_table(size, folder, random.Random(seed))
    elif kind in ("flat", "quiet", "mixed"):
        write_rule_set(kind, size, folder, random.Random(seed))
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]) if len(sys.argv) > 4 else 1)
