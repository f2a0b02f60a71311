"""Figures, plots and exports, and the papers' tables."""
