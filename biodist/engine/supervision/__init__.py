"""Crashes, hangs and signals: saying where the run was, and stopping it. Nothing here imports the numerical stack."""
