"""Leaks, balance and coverage as data, and the audits that gather them."""
