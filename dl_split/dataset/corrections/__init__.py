"""Corrections: a person's word on a data set, which holds in every experiment."""
