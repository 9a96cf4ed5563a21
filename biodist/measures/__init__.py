"""Error rates and their uncertainty, from distances."""
