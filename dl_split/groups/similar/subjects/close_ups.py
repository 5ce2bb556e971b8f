"""The close-ups of a search's images, and what they say about the images themselves."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dl_split.core.columns import Bools, Ints, ints
from dl_split.groups.similar import rules
from dl_split.groups.similar.alignment import Warps, chained, inverted, overlap_of
from dl_split.groups.similar.candidates import Candidates
from dl_split.groups.similar.comparer import compare
from dl_split.groups.similar.images import Images
from dl_split.groups.similar.measures import Measures
from dl_split.groups.similar.subjects.finder import NO_BACKDROP, Subjects
from dl_split.groups.similar.tasks import Spread, slices
from dl_split.scan.cache import Cache
from dl_split.scan.close_up import close_up_key, cut_close_ups, pixel_boxes

FEW, MANY = 24, 100
"""A tenth of the images, within these bounds, may be variants of one picture that had things pasted in."""
FILM = 0.2
"""A backdrop is a video's if this share of its images has an elusive subject, which another shows elsewhere."""
MOVED = 0.03
"""Of half the frame, at the farthest corner of a close-up."""
_AT_ONCE = 32


@dataclass(frozen=True)
class CloseUps:
    images: Images
    rows: Ints
    """The image that each is of, in rising order."""
    frames: Warps
    """From each close-up into its image."""
    backdrop: Ints
    from_backdrop: Warps

    @classmethod
    def of(cls, whole: Images, subjects: Subjects, cache: Cache, spread: Spread) -> Self:
        pictures = whole.ids[subjects["image"]].tolist()
        keys = list(map(close_up_key, pictures, subjects["region"], strict=True))
        known = cache.ids(keys)
        lacking = ints(at for at, key in enumerate(keys) if key not in known)

        def task(some: Ints) -> tuple[Any, ...]:
            rows = subjects["image"][some]
            return [keys[at] for at in some], list(map(whole.file, rows)), whole.sizes[rows], subjects["region"][some]

        tasks = (task(lacking[part]) for part in slices(len(lacking), _AT_ONCE))
        for cut in spread(cut_close_ups, tasks):
            known |= cache.store_pictures(cut)

        subjects, ids = subjects[[key in known for key in keys]], ints(known[key] for key in keys if key in known)
        whole = whole.take(subjects["image"])
        corners, ends = np.hsplit(pixel_boxes(subjects["region"], whole.sizes), 2)
        frames = np.zeros((len(ids), 2, 3), np.float32)
        frames[:, (0, 1), (0, 1)], frames[:, :, 2] = (ends - corners) / whole.sizes, (corners + ends) / whole.sizes - 1
        images = replace(whole, ids=ids, sizes=ends - corners, corners=corners, regions=subjects["region"])
        return cls(images, subjects["image"], frames, subjects["backdrop"], chained(inverted(frames), subjects["warp"]))

    def between_images(self, candidates: Candidates, measures: Measures) -> tuple[Candidates, Measures]:
        """Links between close-ups, as links between the images that they are of."""
        candidates, measures, one, other = candidates.copy(), measures.copy(), candidates["image"], candidates["other"]
        candidates["image"], candidates["other"] = self.rows[one], self.rows[other]
        measures["warp"] = chained(self.frames[other], chained(measures["warp"], inverted(self.frames[one])))
        measures["overlap"] = np.maximum(overlap_of(measures["warp"]), overlap_of(inverted(measures["warp"])))
        return candidates, measures

    def without_films(self, elusive: Candidates, is_new: Bools) -> Self:
        """Only a backdrop before which one subject takes the place of another may keep images apart."""
        elusive = elusive[self._share_a_backdrop(elusive["image"], elusive["other"])]
        one, other = elusive["image"], elusive["other"]
        in_place = chained(self.from_backdrop[other], inverted(self.from_backdrop[one]))
        # Spots that lie in place may be the backdrop's own.
        has_moved = abs(self.frames[other, :, :2] @ (elusive["warp"] - in_place)).sum(axis=2).max(axis=1) > MOVED
        is_lively = np.isin(np.arange(len(self.rows)), [one[has_moved], other[has_moved]])
        backdrop = np.unique(self.backdrop, return_inverse=True)[1]
        is_asked = is_new[self.rows]
        is_film = np.bincount(backdrop, is_lively & is_asked) > FILM * np.bincount(backdrop, is_asked)
        is_stage = ~is_film & (np.bincount(backdrop) > np.clip(len(is_new) / 10, FEW, MANY))
        return replace(self, backdrop=np.where(is_stage[backdrop], self.backdrop, NO_BACKDROP))

    def are_staged(self, candidates: Candidates) -> Bools:
        """Whether both images have a close-up, and one backdrop."""
        return self._have_one(candidates) & self._share_a_backdrop(*self._numbers(candidates))

    def between_close_ups(self, candidates: Candidates) -> Candidates:
        """Those between images that both have one."""
        close = candidates.compress(self._have_one(candidates))
        one, other = self._numbers(close)
        close["image"], close["other"], close["by_spots"] = one, other, True
        close["warp"] = chained(inverted(self.frames[other]), chained(close["warp"], self.frames[one]))
        return close

    def differ(self, candidates: Candidates, pairs: Measures, spread: Spread) -> Bools:
        """Which staged pairs, though alike, have different subjects."""
        fitted = candidates.copy()
        fitted["warp"], fitted["is_pinned"] = pairs["warp"], True
        subjects = compare(self.images, self.between_close_ups(fitted), spread, looks_twice=False)
        return rules.other_subject(pairs, subjects)

    def _have_one(self, candidates: Candidates) -> Bools:
        one, other = self._numbers(candidates)
        return np.asarray((self.rows[one] == candidates["image"]) & (self.rows[other] == candidates["other"]))

    def _numbers(self, candidates: Candidates) -> tuple[Ints, Ints]:
        """Of the two close-ups, or of some others for an image that has none."""
        one, other = (np.searchsorted(self.rows[:-1], candidates[end]) for end in ("image", "other"))
        return one, other

    def _share_a_backdrop(self, one: Ints, other: Ints) -> Bools:
        return np.asarray((self.backdrop[one] == self.backdrop[other]) & (self.backdrop[one] != NO_BACKDROP))
