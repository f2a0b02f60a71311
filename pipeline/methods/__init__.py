"""Finds the PSI-MI interaction detection methods that a paper used (Wang 2011)."""
