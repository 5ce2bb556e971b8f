"""What test can prove. Many images of one part are one piece of evidence, so this counts groups."""

from collections.abc import Iterator, Sequence

from dl_split.checks.coverage.model import Proof
from dl_split.checks.population import Population
from dl_split.checks.statistics import groups_to_prove, recall_proven
from dl_split.core.columns import any_in_group
from dl_split.core.findings import Finding, finding
from dl_split.core.phrases import count, some
from dl_split.core.splits import TEST

_FEW_GROUPS = 10
_GROUPS_NEEDED = tuple(map(groups_to_prove, (0.90, 0.95, 0.99)))


def proof_of(population: Population) -> tuple[Proof, ...]:
    """For each verdict and class, the weakest first. A group that leaks into test proves nothing."""
    in_test = population.present & (population.table.split == TEST)
    if not in_test.any():
        return ()
    unseen = in_test & ~any_in_group(population.present & ~in_test, population.group)
    proofs: dict[str, Proof] = {}
    for entries in (population.labels, population.verdicts):
        images, groups = (counts[:, TEST].tolist() for counts in population.count(entries.among(unseen)))
        for code in entries.commonest(len(entries.names)).tolist():
            name, more = entries.names[code], (max(0, needed - groups[code]) for needed in _GROUPS_NEEDED)
            proofs[name] = Proof(name, images[code], groups[code], round(recall_proven(groups[code]), 6), *more)
    return tuple(sorted(proofs.values(), key=lambda proof: proof.groups))


def proof_findings(proofs: Sequence[Proof]) -> Iterator[Finding]:
    """A class that test lacks altogether has a finding of its own."""
    weak = [proof for proof in proofs if 0 < proof.groups < _FEW_GROUPS]
    if not weak:
        return
    first = next((proof for proof in weak if proof.name == "bad"), weak[0])
    others = [f"{proof.name} ({proof.groups})" for proof in weak if proof is not first]
    yield finding(
        "small-test",
        f"test has {count(first.groups, 'group')} of {first.name}: even a perfect result only shows recall above"
        f" {proven(first)}.{f' Also few: {some(others)}.' if others else ''}",
        f"Showing 90% takes {first.more_for_90} more in test, and 95% takes {first.more_for_95} more.",
    )


def proven(proof: Proof) -> str:
    """Rounded down, since it is a lower bound."""
    return (
        f"{int(proof.recall_above * 100)}%" if proof.recall_above < 0.99 else f"{int(proof.recall_above * 1000) / 10}%"
    )
