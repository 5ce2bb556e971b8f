"""Charts, drawn in HTML and CSS so that they fit any width and follow the colour scheme."""

from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import accumulate

from dl_split.checks.coverage.model import Drift, Spread
from dl_split.checks.coverage.traits import TRAITS, Trait
from dl_split.checks.coverage.variation import spelled_range
from dl_split.core.phrases import count
from dl_split.core.summaries import Count
from dl_split.report.coverage_tables import varying
from dl_split.report.html.markup import Html, card, choice, el, scrolling

_MOST_BARS = 50
_MOST_CLASSES = 12


def counts_card(
    title: str, counts: Sequence[Count], splits: Sequence[str], note: str = "", totals: Sequence[Count] = ()
) -> Html:
    """For each row, its numbers and a bar of how it is shared among the splits, with the target marked."""
    shown = counts
    if len(counts) > _MOST_BARS:
        shown = sorted(counts, key=lambda row: -sum(row.images))[:_MOST_BARS]
        note = f"The {_MOST_BARS} largest of {len(counts):,}; the JSON report has them all. {note}"
    largest = max((sum(row.images) for row in (*shown, *totals)), default=0)

    def line(tag: str, row: Count) -> Html:
        bar = _bar(row, splits, sum(row.images) if len(splits) > 1 else largest)
        cells = (_numbers(row, at) for at in range(len(splits)))
        return el(tag, el("th", row.name, scope="row"), el("td.chart", bar), cells)

    has_target = any(row.target for row in (*counts, *totals))
    legend = el("th.chart", ("share of images", el("i.tick"), "target") if has_target else "share of images")
    header = el("tr", el("td"), legend, (el("th.number", el(f"i.key.{split}"), split) for split in splits))
    body = [line("tr", row) for row in shown], [line("tr.total", row) for row in totals]
    return card(title, scrolling(el("table.counts", el("thead", header), el("tbody", body)), title), note=note)


def _numbers(row: Count, split: int) -> Html:
    images, wanted = row.images[split], row.target[split] if row.target else None
    target = None if wanted is None else (" ", el("small", f"/ {wanted:,.0f}", title="target"))
    is_lacking = not images and wanted is not None and wanted >= 0.5
    number = el("b.lacking" if is_lacking else "b", f"{images:,}")
    return el("td.number", number, target, el("small.groups", count(row.groups[split], "group")))


def _bar(row: Count, splits: Sequence[str], whole: int) -> Html:
    whole = max(whole, 1)
    parts = [
        el(f"span.{split}", f"{n / whole:.0%}" if n >= 0.07 * whole else "", style=f"width:{n / whole:.2%}")
        for split, n in zip(splits, row.images, strict=True)
        if n
    ]
    ends = accumulate(row.target[:-1]) if row.target else ()
    return el("div.bar", parts, (el("i.tick", style=f"left:{min(end / whole, 1):.2%}") for end in ends))


def variation_card(spreads: Sequence[Spread], drifts: Sequence[Drift]) -> Html | None:
    """One small chart for each property, on a scale that all classes share."""
    if not (names := varying(spreads)):
        return None
    charts: dict[str, dict[str, list[Spread]]] = defaultdict(lambda: defaultdict(list))
    ends: dict[str, list[float]] = defaultdict(list)
    for spread in spreads:
        charts[spread.label][spread.property].append(spread)
        ends[spread.property] += spread.percentiles
    sizes = {label: sum(one.images for one in of_label["brightness"]) for label, of_label in charts.items() if label}
    labels = sorted(sorted(sizes, key=lambda label: -sizes[label])[:_MOST_CLASSES])
    outside = {(drift.label, drift.property, drift.split) for drift in drifts}
    scales = {name: (min(ends[name]), max(ends[name])) for name in names}

    def panel(key: str, label: str) -> Html:
        figures = (_ranges(TRAITS[n], charts[label][n], *scales[n], outside) for n in names if charts[label][n])
        return el("div.ranges", figures, data_class=key, hidden=bool(key))

    keys = [(str(at), label) for at, label in enumerate(labels)]
    same = [TRAITS[name].title for name in ends if name not in names]
    note = "Lines span the 1st to the 99th percentile, boxes the middle half. The shaded band is what train covers."
    if len(sizes) > len(labels):
        note += f" The {len(labels)} largest classes can be chosen."
    return card(
        "Variation",
        el("div.filters", choice("class", "Class", keys), hidden=True) if keys else None,
        [panel(key, label) for key, label in (("", ""), *keys)],
        el("p.note", f"The same in nearly all images: {', '.join(same)}.") if same else None,
        note=note,
    )


def _ranges(trait: Trait, spreads: Sequence[Spread], low: float, high: float, outside: Container[object]) -> Html:
    def span(tag: str, start: float, end: float) -> Html:
        # Only numbers go in, and there are thousands of these.
        place = f"left:{(start - low) / (high - low):.1%};width:{(end - start) / (high - low):.1%}"
        return Html(f'<i class="{tag}" style="{place}"></i>')

    covered = [span("band", one.percentiles[0], one.percentiles[-1]) for one in spreads if one.split == "train"]

    def line(spread: Spread) -> Html:
        first, lower, median, upper, last = spread.percentiles
        words = f"median {trait.spell(median)}, {spelled_range(trait, first, last)}, {count(spread.images, 'image')}"
        marks = covered, span("whisker", first, last), span("box", lower, upper), span("median", median, median)
        is_outside = (spread.label, spread.property, spread.split) in outside
        name = (
            el("span.flagged", f"{spread.split} !", title="outside train") if is_outside else el("span", spread.split)
        )
        return el(f"div.range.{spread.split}", name, el("div.track", marks, role="img", title=words))

    axis = el("div.axis", el("span", trait.spell(low)), el("span", trait.spell(high)))
    return el("figure", el("figcaption", trait.title), map(line, spreads), axis)
