"""From files to a `Dataset`: its labels, fields, object ids, masks and existing split."""
