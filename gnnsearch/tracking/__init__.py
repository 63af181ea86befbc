"""Mirrors a sweep to MLflow. The only importer of MLflow."""
