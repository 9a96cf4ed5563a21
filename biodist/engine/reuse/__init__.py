"""Computing only what no earlier store holds."""
