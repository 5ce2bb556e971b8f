"""Helping a person to correct a data set: making corrections, and finding what is worth a look."""
