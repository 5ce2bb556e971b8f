"""The outcome of comparing a target with the disk, whatever kind of target it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dl_split.checks.leaks import Leaks
from dl_split.checks.population import Population
from dl_split.core.findings import Finding
from dl_split.core.phrases import count
from dl_split.core.splits import SPLITS, TEST, VAL


@dataclass(frozen=True, slots=True)
class Audit:
    target: Path
    population: Population
    leaks: Leaks
    findings: tuple[Finding, ...]
    decoded: int

    @property
    def leaking(self) -> dict[str, int]:
        split = self.population.table.split
        return {SPLITS[side]: int(np.sum(self.leaks.leaking & (split == side))) for side in (VAL, TEST)}

    def summary(self, findings: Sequence[Finding]) -> str:
        sizes = {name: int(np.sum(self.population.table.split == at)) for at, name in enumerate(SPLITS)}
        leaks = [
            f"{n:,} of {sizes[name]:,} {name} images ({n / sizes[name]:.1%})" for name, n in self.leaking.items() if n
        ]
        errors, warnings = (sum(found.severity == severity for found in findings) for severity in ("error", "warning"))
        opening = " and ".join(leaks) + " leak" if leaks else "No image leaks"
        return f"{opening}; {count(errors, 'error')}, {count(warnings, 'warning')}."
