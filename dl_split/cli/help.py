"""Help that lists a command's own options first, and those that it shares with others in named groups."""

from collections import defaultdict

import click

from dl_split.core.settings import ABOUT, Role

_OF_SPLIT = ("out", "ratio", "seed", "labels", "pattern", "object", "hold_out", "adopt", "new", "dry_run")
_FIRST = {"split": _OF_SPLIT, "update": ("new", "redraw", "redraw_val", "allow_missing", "root", "dry_run")}
_READING, _LINKS, _SIZES, _SELECTING = "Labels and fields", "Objects and links", "Sizes", "What goes where"
_UPDATING, _EXISTING, _OUTPUT, _RUNNING = "Updating", "An existing split", "Output", "Files and workers"
_OF_ROLE = {Role.READING: _READING, Role.SIZES: _SIZES, Role.SELECTION: _SELECTING, Role.UPDATING: _UPDATING}
_GROUPS = {
    _SIZES: (),
    _SELECTING: (),
    _EXISTING: ("train", "val", "test"),
    _READING: (),
    _LINKS: ("object", "object_regex", "similar"),
    _UPDATING: ("redraw", "redraw_val", "relink", "allow_missing"),
    _RUNNING: ("config", "sets", "corrections", "root", "jobs", "scheduler"),
    _OUTPUT: ("form", "quiet", "help"),
}


class GroupedHelp(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        first, records = _FIRST.get(self.name or "", ()), defaultdict(list)
        for option in sorted(self.get_params(ctx), key=lambda one: (*first, one.name).index(one.name)):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                records["" if option.name in first else self._group_of(option)].append(record)
        for group in ("", *_GROUPS):
            if records[group]:
                with formatter.section(group or ("Common options" if first else "Options")):
                    formatter.write_dl(records[group])

    def _group_of(self, option: click.Option) -> str:
        """`--where` is a setting only where there is a draw."""
        name = "help" if "--help" in option.opts else option.name or ""
        is_setting = name in ABOUT and (self.name in _FIRST or ABOUT[name].role == Role.READING)
        named = (group for group, names in _GROUPS.items() if name in names)
        return next(named, _OF_ROLE[ABOUT[name].role] if is_setting else "")
