"""Runs a sweep and keeps its record. The only importer of Ray and Optuna."""
