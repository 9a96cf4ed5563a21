"""`biodist watch`: a warm process that forks one round, a run of the study, for each save."""
