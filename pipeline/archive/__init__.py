"""Fitting and comparing models on files of articles."""
