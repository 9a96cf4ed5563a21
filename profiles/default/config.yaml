# Jobs run as threads of one process, where they share one pool of workers and one import of the stack.
force-use-threads: true
# That pool spreads each job over all cores, and a second job fills the gaps between the first one's tasks.
max-threads: 1
scheduler: greedy
# A store's name is its fingerprint, so Snakemake's own records would add nothing.
rerun-triggers: [mtime]
drop-metadata: true
# Stores appear whole or not at all, and biodist locks the output itself: a killed run leaves nothing to clear.
ignore-incomplete: true
nolock: true
# All but `source-cache`, which is then kept in a temporary folder: the home folder may be read-only.
shared-fs-usage: [persistence, input-output, software-deployment, sources, storage-local-copies]
