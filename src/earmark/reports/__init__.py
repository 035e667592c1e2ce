"""Plots, terminal tables and the HTML report."""
